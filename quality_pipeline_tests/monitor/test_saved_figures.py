"""Rules that read saved figures must say what they would say of the turns themselves."""

import os
import random
import shutil
from datetime import timedelta

import pytest
from msgspec import to_builtins

from quality_pipeline.insights.topics.records import merge_topics, stored_topics
from quality_pipeline.monitor import evaluation
from quality_pipeline.monitor.figures import saved
from quality_pipeline.monitor.firings import RULE_FAILED
from quality_pipeline.monitor.warnings import stored_firings
from quality_pipeline.privacy.sweeping import sweep_if_due
from quality_pipeline.privacy.upkeep import upkeep
from quality_pipeline.progress import Progress
from quality_pipeline.warehouse import tidying
from quality_pipeline.warehouse.catalogue import WARNINGS
from quality_pipeline.warehouse.files import FIGURES_FOLDER
from quality_pipeline_tests.monitor.test_shifts import START, dated
from quality_pipeline_tests.monitor.test_topics import SUBJECTS, traffic
from quality_pipeline_tests.privacy.stored_bytes import places_with
from quality_pipeline_tests.workbench import INVENTED, turn

pytestmark = pytest.mark.slow

DAYS = [START + timedelta(day) for day in range(3)]


@pytest.fixture
def busy(bench, monkeypatch):
    monkeypatch.setattr(saved, "BUSY_DAY_TURNS", 100)
    usual = dict.fromkeys(SUBJECTS, 4)
    for day, bad in enumerate([usual, usual, usual | {"parcel": 25, "refund": 24}]):
        bench.drop(dated(traffic(day, bad, flaw={"answer": INVENTED, "rating": "down"})))
    bench.run()
    return bench


def files_of(bench, day="*"):
    return {*(bench.directory / ".quality/warehouse" / FIGURES_FOLDER).glob(f"{day}/*")}


def rounded(value):
    """A sum's last bits depend on its order."""
    if isinstance(value, dict):
        return {name: rounded(inner) for name, inner in value.items()}
    return round(value * 2**30) if isinstance(value, float) else value


def assert_same_as_unsaved(bench):
    with_files, without = (
        [
            rounded(to_builtins(firing))
            for day in evaluation.evaluate_days(bench.project, DAYS, save=save)
            for firing in day
        ]
        for save in (True, False)
    )
    assert sorted(with_files, key=repr) == sorted(without, key=repr)
    assert "quality_drop" in {firing["rule"] for firing in without}
    assert RULE_FAILED not in {firing["rule"] for firing in without}


@pytest.mark.parametrize("seed", range(2))
def test_late_and_revised_turns_give_the_same_firings(busy, seed):
    draw = random.Random(seed)
    for _ in range(3):
        day, rating = draw.randrange(len(DAYS)), draw.choice(["up", "down"])
        changed = draw.sample([*traffic(day, {}, flaw={})], 20)
        late = [(day, turn(f"late{draw.random()}", INVENTED)) for _ in range(5)]
        others = files_of(busy) - files_of(busy, DAYS[day])
        busy.run([*dated([*((day, record | {"rating": rating}) for _, record in changed), *late])])
        assert others <= files_of(busy)
        assert_same_as_unsaved(busy)
    for day in DAYS:
        assert len({path.name.partition("-")[0] for path in files_of(busy, day)}) == 1


def test_a_merge_of_topics_reaches_the_saved_days(busy):
    before, topics = files_of(busy), [*stored_topics(busy.project)]
    for topic in topics[1:]:
        merge_topics(busy.project, topic, topics[0])
    assert_same_as_unsaved(busy)
    assert before.isdisjoint(files_of(busy))


def test_erasure_and_upkeep_leave_nothing_in_them(busy):
    busy.run([*dated([(0, turn("ann-turn", user_id="ann", tags=["Zanzibarquartz"]))])])
    assert any(FIGURES_FOLDER in place for place in places_with(busy, "Zanzibarquartz"))
    assert busy.quality("erase", "--user", "ann", "--yes").status == 0
    assert places_with(busy, "Zanzibarquartz", "ann-turn") == []
    assert_same_as_unsaved(busy)
    assert files_of(busy)
    upkeep(busy.project, Progress())
    assert not files_of(busy)


def test_old_files_go_without_the_nightly_upkeep(busy, monkeypatch):
    old = files_of(busy, DAYS[0])
    recent = files_of(busy) - old
    for path in old:
        os.utime(path, (0, 0))
    monkeypatch.setattr(tidying, "SWEEP_EVERY", timedelta(0))
    busy.project.record_heartbeat(tidying.SWEPT)
    sweep_if_due(busy.project, Progress())
    assert old
    assert files_of(busy) == recent


def test_files_that_vanish_during_a_run_are_made_again(busy, monkeypatch):
    evaluate = evaluation._evaluate_period

    def without_files(*arguments):
        monkeypatch.setattr(evaluation, "_evaluate_period", evaluate)
        shutil.rmtree(busy.directory / ".quality/warehouse" / FIGURES_FOLDER)
        return evaluate(*arguments)

    monkeypatch.setattr(evaluation, "_evaluate_period", without_files)
    assert busy.run([*dated([(2, turn("late"))])]).notes == []
    rules = {firing.rule for firing in stored_firings(busy.project.open(WARNINGS))}
    assert ("quality_drop" in rules, RULE_FAILED in rules) == (True, False)
