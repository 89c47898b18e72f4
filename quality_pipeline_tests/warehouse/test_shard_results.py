"""Shards and the step that commits their rows, without Celery."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from quality_pipeline.extract.stage import EXTRACTION
from quality_pipeline.ingest.stage import ingest
from quality_pipeline.llm_state import LlmState
from quality_pipeline.pipeline import days_behind
from quality_pipeline.progress import Progress
from quality_pipeline.scoring.backends.llm.concurrency import concurrency_shares, holding_shares
from quality_pipeline.scoring.stage import SCORING
from quality_pipeline.warehouse.shard_results import Shard
from quality_pipeline_tests.judge_server import failure
from quality_pipeline_tests.scoring.llm.common import distinct, tally
from quality_pipeline_tests.workbench import INVENTED, turn

ON_CELERY = '[workers]\nexecutor = "celery"\ncount = {}\n'


def offer(bench, stage, number, of=2):
    project, progress = bench.project, Progress()
    work, results = (
        stage.work(project, days_behind(project), progress),
        stage.shard_results(project, "r"),
    )
    stage.sharding.offer(work, Shard(number, of), results)
    results.report(progress, work.llm)


def commit(bench, stage):
    project, progress = bench.project, Progress()
    results = stage.shard_results(project, "r")
    results.add_reports(progress, llm := LlmState())
    stage.advance(project, days_behind(project), progress, results, llm=llm)
    return progress


def take_in(bench, records):
    bench.drop(records)
    ingest(bench.project, [], Progress())


@pytest.fixture
def worked_on(monkeypatch):
    """The ids of the turns whose text each purpose has read, repeats included."""
    read = {"extraction": [], "judging": []}

    def record(_, actor, purpose, turns):
        read[purpose] += [turn_id for _, turn_id in turns]

    monkeypatch.setattr("quality_pipeline.warehouse.project.Project.record_access", record)
    return read


def test_a_lost_shard_and_a_repeated_one_leave_each_turn_done_once(bench, worked_on):
    take_in(bench, distinct(40))
    for stage, purpose, count in (
        (EXTRACTION, "extraction", "extracted"),
        (SCORING, "judging", "ok"),
    ):
        offer(bench, stage, 0)
        offer(bench, stage, 0)
        assert 0 < len(worked_on[purpose]) < 40
        assert commit(bench, stage).counts[count] == 40
        assert sorted(worked_on[purpose]) == sorted(f"t{n}" for n in range(40))
    assert bench.project.open(SCORING.output).scan().collect().height == 40


@pytest.mark.parametrize("stage", [EXTRACTION, SCORING], ids=["extraction", "judging"])
def test_rows_of_a_turn_that_was_revised_meanwhile_are_not_taken(bench, stage):
    take_in(bench, distinct(5))
    if stage is SCORING:
        commit(bench, EXTRACTION)
    offer(bench, stage, 0, of=1)
    take_in(bench, [turn("t1", INVENTED)])
    commit(bench, EXTRACTION), commit(bench, SCORING)
    assert bench.values("select turn_id from judged_scores where faithfulness < 1") == [("t1",)]
    assert bench.value("select count(*) from extracted_turns") == 5


def test_rows_that_were_made_under_other_settings_are_not_taken(bench):
    take_in(bench, distinct(5))
    offer(bench, EXTRACTION, 0, of=1)
    bench.configure('[markers]\nrefusals = ["opens at nine"]')
    commit(bench, EXTRACTION)
    assert bench.value("select count(*) from extracted_turns where refusal") == 5


def test_a_shard_that_was_refused_stops_the_commit_from_calling(bench, server):
    server.script = lambda seen: failure(401)
    bench.configure(server.settings("concurrency = 1"))
    take_in(bench, distinct(9))
    commit(bench, EXTRACTION)
    offer(bench, SCORING, 0, of=1)
    assert len(server.seen) == 2  # one turn, and the probe that confirms the refusal
    assert (commit(bench, SCORING).deferred.total(), len(server.seen)) == (9, 2)


@pytest.mark.parametrize(
    ("concurrency", "count", "expected"), [(16, 2, [8, 8]), (7, 3, [3, 2, 2]), (2, 5, [1, 1])]
)
def test_the_lanes_add_up_to_the_concurrency(bench, concurrency, count, expected):
    storage = '[storage]\ndatabase_url_env = "UNUSED"\n'
    bench.configure(f"{storage}{ON_CELERY.format(count)}[judge]\nconcurrency = {concurrency}")
    assert concurrency_shares(bench.project.settings) == expected


def test_shards_and_another_caller_stay_within_the_concurrency(bench, server, hosted_state):
    server.script = lambda seen: time.sleep(0.05)
    bench.configure(
        f"{server.settings('concurrency = 4')}[storage]\n{hosted_state}{ON_CELERY.format(2)}"
    )
    with holding_shares(bench.project, 1, 0), holding_shares(bench.project, None, 0) as has_all:
        assert not has_all
    take_in(bench, distinct(40))
    commit(bench, EXTRACTION)
    with ThreadPoolExecutor() as pool:
        running = [pool.submit(offer, bench, SCORING, number) for number in range(2)]
        bench.run()
        [shard.result() for shard in running]
    assert (server.most_in_flight <= 4, len(server.seen), tally(bench)[0]) == (True, 40, 40)
