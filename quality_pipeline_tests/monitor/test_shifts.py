"""The rules that compare slices with their baselines, through the real stages."""

import json
from datetime import date, timedelta

import pytest

from quality_pipeline.monitor.evaluation import LOOKBACK_DAYS, evaluate_days
from quality_pipeline.monitor.figures.slices import DIMENSIONS
from quality_pipeline.monitor.warnings import stored_firings
from quality_pipeline.warehouse.catalogue import WARNINGS
from quality_pipeline.warehouse.query import Queries
from quality_pipeline_tests.workbench import GROUNDED, INVENTED, Workbench, chat_event, turn

START = date(2024, 3, 1)
RULES = ("quality_drop", "retrieval_empty", "parse_failures")
# With a large least change, few turns can stand on either side of it.
SETTINGS = '[markers]\ncontext_start = "<facts>"\ncontext_end = "</facts>"\n' + "".join(
    f"[rules.{rule}]\nmin_change = 0.2\ncritical_change = 0.5\n" for rule in RULES
)
REFUSAL = {"answer": "I don't know."}


def traffic(day, count, bad=0, flaw=None, *, tag=None, source="hours.md", **fields):
    """(day, record) for `count` turns, of which `bad` have the flaw."""
    name = json.dumps([tag, source, fields])
    fields |= {"tags": [tag] if tag else [], "contexts": [{"source": source, "text": GROUNDED}]}
    good = [(day, turn(f"good-{n}-{name}", **fields)) for n in range(bad, count)]
    flaw = flaw or {"answer": INVENTED}
    return good + [(day, turn(f"bad-{n}-{name}", **fields) | flaw) for n in range(bad)]


def calls(day, count, bad=0):
    prompts = ["Be brief."] * bad + [f"<facts>{GROUNDED}</facts>"] * (count - bad)
    return [(day, chat_event(n, prompt, "When?", GROUNDED)) for n, prompt in enumerate(prompts)]


def dated(records, first=0):
    for day, record in records:
        key, when = "id" if "id" in record else "event_id", START + timedelta(first + day)
        yield record | {key: f"{record[key]}-{when}", "time": f"{when}T10:00:00Z"}


def fired(project):
    firings = stored_firings(project.open(WARNINGS))
    assert "rule_failed" not in {firing.rule for firing in firings}
    return sorted((f for f in firings if f.rule in RULES), key=lambda f: (f.day, f.subject))


def with_many_sources(records):
    """Each source is in three turns, and so is a slice unless there is a limit."""
    for number, (day, record) in enumerate(records):
        more = [{"source": f"{number // 3}-{n}.md", "text": GROUNDED} for n in range(15)]
        yield day, record | {"contexts": record["contexts"] + more}


FLAWS = {
    ("quality_drop", "faithfulness"): {"answer": INVENTED},
    ("quality_drop", "refusal_rate"): REFUSAL,
    ("retrieval_empty", "answered_without_context_rate"): {"contexts": []},
}
CASES = {
    **{
        (metric, bad): traffic(0, 80) + traffic(1, 40, bad, flaw)
        for (_, metric), flaw in FLAWS.items()
        for bad in (7, 8)
    },
    **{("parse_failure_rate", bad): calls(0, 80) + calls(1, 40, bad) for bad in (7, 8)},
    **{("count", count): traffic(0, 20) + traffic(1, count, count) for count in (19, 20)},
    **{
        ("one app", key): traffic(0, 40, 2, **{key: "well"})
        + traffic(1, 40, 2, **{key: "well"})
        + traffic(0, 40, 2, **{key: "sick"})
        + traffic(1, 30, 18, **{key: "sick"})
        for key in DIMENSIONS
    },
    **{
        ("new prompt", bad): traffic(0, 100, 5, prompt_version="v1")
        + traffic(0, 20, 15, app="weak")
        + traffic(1, 40, 2, prompt_version="v1")
        + traffic(1, 20, bad, prompt_version="v2")
        for bad in (1, 12)
    },
    **{
        name: [
            record
            for app in ("bank", "shop")
            for model in ("small", "large")
            for day in (0, 1)
            for record in traffic(day, 25, 15 * day * (model == sick[app]), app=app, model=model)
        ]
        + traffic(0, 60, app="clinic")
        + traffic(1, 60, app="clinic")
        for name, sick in {
            "one cause": {"bank": "small", "shop": "small"},
            "two causes": {"bank": "small", "shop": "large"},
        }.items()
    },
    "everywhere": [
        record
        for model in ("small", "large")
        for record in traffic(0, 25, model=model) + traffic(1, 25, 12, model=model)
    ],
    "empty and refused": traffic(0, 30) + traffic(1, 30, 15, REFUSAL | {"contexts": []}),
    "noise": traffic(0, 40, 8) + traffic(1, 40, 17),
    "new source": traffic(0, 60) + traffic(1, 40) + traffic(1, 25, 22, source="new.md"),
    "hard new tag": traffic(0, 60) + traffic(1, 80) + traffic(1, 20, 15, tag="law"),
    "mix": traffic(0, 100)
    + traffic(0, 20, 16, app="weak")
    + traffic(1, 20)
    + traffic(1, 100, 80, app="weak"),
    "many sources": [
        *with_many_sources(
            traffic(0, 30)
            + traffic(0, 30, source="sick")
            + traffic(1, 30)
            + traffic(1, 30, 20, source="sick")
        )
    ],
}
# One project holds all the cases, too far apart for one to be another's baseline.
FIRST_DAYS = {name: number * (LOOKBACK_DAYS + 3) for number, name in enumerate(CASES)}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    bench = Workbench(tmp_path_factory.mktemp("shifts"), None, None)
    bench.configure(SETTINGS)
    bench.run([record for name in CASES for record in dated(CASES[name], FIRST_DAYS[name])])
    return bench.project


@pytest.fixture(scope="module")
def found(project):
    firings = fired(project)
    return {
        name: [firing for firing in firings if (firing.day - START).days - first in (0, 1)]
        for name, first in FIRST_DAYS.items()
    }


@pytest.mark.parametrize(("rule", "metric"), [*FLAWS, ("parse_failures", "parse_failure_rate")])
def test_a_rule_fires_at_the_least_change_and_not_short_of_it(found, rule, metric):
    assert found[metric, 7] == []
    assert [(f.rule, f.metric, f.severity) for f in found[metric, 8]] == [(rule, metric, "warning")]


def test_empty_retrievals_fire_also_when_the_bot_refuses(found):
    assert {(f.rule, f.metric) for f in found["empty and refused"]} == {
        ("retrieval_empty", "no_context_rate"),
        ("quality_drop", "refusal_rate"),
    }


def test_a_slice_needs_its_minimum_count(found):
    assert found["count", 19] == []
    assert [firing.severity for firing in found["count", 20]] == ["critical"]


@pytest.mark.parametrize("key", DIMENSIONS)
def test_the_slice_is_named_with_its_figures_and_examples(found, key):
    (firing,) = found["one app", key]
    facts = firing.facts
    assert firing.scope == {"app": "shop", key: "sick"}
    assert (facts["before"], firing.value) == (0.95, 0.4)
    assert (facts["baseline_turns"], facts["turns"], facts["baseline"]) == (40, 30, "own")
    assert 0.2 < facts["low"] < 0.4 < facts["high"] < 0.6
    assert [name[:3] for name in firing.turn_ids if "sick" in name] == ["bad"] * 3


@pytest.mark.parametrize(
    ("case", "scopes"),
    [
        ("one cause", [{"model": "small"}]),
        ("two causes", [{"app": "bank", "model": "small"}, {"app": "shop", "model": "large"}]),
        ("everywhere", [{"app": "shop"}]),
        ("new source", [{"app": "shop", "source": "new.md"}]),
        ("many sources", [{"app": "shop", "source": "sick"}]),
        ("noise", []),
        ("hard new tag", []),
        ("mix", []),
    ],
)
def test_each_cause_is_named_once_and_nothing_else(found, case, scopes):
    assert [firing.scope for firing in found[case]] == scopes


def test_a_new_prompt_is_held_to_its_own_apps_baseline(found):
    assert found["new prompt", 1] == []
    (firing,) = found["new prompt", 12]
    assert firing.scope == {"app": "shop", "prompt_version": "v2"}
    assert (
        firing.facts.items() >= {"baseline": "app", "before": 0.95, "baseline_turns": 100}.items()
    )


def test_a_day_keeps_only_its_hundred_busiest_sources(project):
    with Queries(project, [START + timedelta(FIRST_DAYS["many sources"])]) as queries:
        queries.keep("rules/turn_figures")
        assert queries.frame("rules/slice_hours")["source"].count() == 100


def test_a_change_of_judge_is_a_marked_break_and_no_drop(bench):
    bench.run([*dated(traffic(0, 40))])
    bench.configure('[judge]\ncontext_fields = ["price"]')
    bench.run([*dated(traffic(1, 40, 20) + traffic(2, 40, 20) + traffic(3, 40, 39))])
    assert [((f.day - START).days, f.facts["before"]) for f in fired(bench.project)] == [(3, 0.5)]
    assert bench.values("select day, kind from changes") == [
        (START + timedelta(1), "judge_version")
    ]


@pytest.mark.slow
def test_a_long_fall_becomes_the_baseline_only_when_it_is_accepted(bench):
    def fall(days, bad=12):
        return [record for day in days for record in dated(traffic(day, 24, bad))]

    bench.run(fall(range(2), bad=0) + fall(range(2, 13)))
    # This run reads back fewer days than the fall has lasted.
    bench.run(fall([13]) + fall([14], bad=24))
    assert [((f.day - START).days, f.facts["before"]) for f in fired(bench.project)] == [
        (day, 1) for day in range(2, 15)
    ]
    bench.configure(f"[rules.quality_drop]\nbaseline_from = {{ shop = {START + timedelta(10)} }}")
    days = evaluate_days(bench.project, [START + timedelta(day) for day in range(15)])
    assert [
        ((f.day - START).days, f.facts["before"]) for f, _ in days if f.rule == "quality_drop"
    ] == [*((day, 1) for day in range(2, 10)), (14, 0.5)]


def test_only_planning_calls_fire_nothing(bench):
    bench.configure('[markers]\nsynthesis = "Answer now"')
    assert bench.run([*dated(calls(0, 20) + calls(1, 20))]).notes == []
    assert fired(bench.project) == []
