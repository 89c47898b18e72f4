"""`quality compare`, on stored traffic."""

import pytest

from quality_pipeline.metric_names import is_usable_name
from quality_pipeline.reports.comparison_values import LOGGED
from quality_pipeline_tests.insights.comparisons.traffic import FACTS, NEW
from quality_pipeline_tests.workbench import INVENTED, turns

pytestmark = pytest.mark.slow


def compared(bench, *arguments):
    printed = bench.quality("compare", *arguments, "--format", "jsonl")
    assert printed.status == 0, printed.err
    return {row["metric"]: row for row in printed.rows}


def test_every_metric_gets_a_verdict_in_its_own_direction(versions):
    rows = compared(versions, "prompt_version", "v1", NEW)
    expected = {"faithfulness": "worse", "risk": "worse", "latency_ms": "worse"}
    expected |= {"toxicity": "better", "outcome_resolved": "better", "refusal_rate": "unclear"}
    assert {name: rows[name]["verdict"] for name in expected} == expected
    assert rows["faithfulness"]["difference"] == pytest.approx(-0.5, abs=0.01)
    assert rows["latency_ms"]["difference"] == pytest.approx(300, abs=1)
    assert rows["refusal_rate"]["turns_needed"] > 0
    assert rows["cost_usd"]["b"] == pytest.approx(0.002), "the planning call counts"
    assert rows["outcome_resolved"]["raw_n_a"] == 60, "the conversation on both sides does not"
    assert versions.value("select count(*) from body_access where purpose = 'compare'") == 0


def test_dates_surfaces_and_filters(versions):
    around = compared(versions, "Date", "2026-03-04")
    assert around == compared(versions, "day", "2026-03-01..2026-03-03", "2026-03-04..2026-03-31")
    assert around["faithfulness"]["verdict"] == "worse"
    assert "The prompt version differs too" in versions.quality("compare", "day", "2026-03-04").out
    narrowed = compared(versions, "day", "2026-03-04", "--surface", "web", "--to", "2026-03-04")
    assert (narrowed["risk"]["n_a"], narrowed["risk"]["n_b"]) == (60, 30)
    alike = compared(versions, "surface", "web", "mobile")
    assert {row["verdict"] for row in alike.values()} == {"unclear"}
    assert "more turns to tell" in versions.quality("compare", "surface", "web", "mobile").out


def test_the_topic_that_lost_shows_one_question_answered_both_ways(versions):
    asked = "prompt-version", "v1", NEW, "--topics"
    lost = compared(versions, *asked, "--metric", "faithfulness")["faithfulness"]
    a, b = lost["examples"][0].values()
    assert "refund" in lost["name"]
    assert (a["question"], a["answer"]) == (b["question"], FACTS["refund"])
    assert b["answer"].startswith(INVENTED)
    read = versions.values("select turn_id from body_access where purpose = 'compare'")
    assert {(a["turn_id"],), (b["turn_id"],)} <= {*read}
    printed = versions.quality("compare", *asked[:3]).out
    assert printed.index("is worse in faithfulness") < printed.index("Lost: ")
    assert printed.index("Lost: ") < printed.index("Penguins")


def test_mistakes_are_named(versions):
    for arguments, message in {
        ("colour", "a", "b"): "prompt_version, model, surface, day",
        ("prompt", "v1", "v3"): "The logs have: (none), v1, v2",
        ("prompt", "v1", NEW, "--to", "2026-03-01"): "Widen the dates",
        ("model", "a", "b"): "The logs have: (none), m.",
        ("prompt", "v1"): "give two values",
        ("prompt", "v1", "v1"): "both 'v1'",
        ("surface", "web", "mobile", "--surface", "web"): "cannot be a filter",
        ("day", "yesterday"): "not a day",
        ("day", "2026-03-02"): "no turns match before 2026-03-02",
        ("day", "2026-03-02..2026-03-04", "2026-03-04"): "2026-03-04 is in both",
        ("day", "2026-03-04", "--metric", "tone"): "Give: faithfulness",
        ("day", "2026-03-02..", "2026-03-04.."): "give both ends",
        ("day", "..2026-03-03", "2026-03-04"): "give both ends",
        ("day", "2026-03-02..2026-03-03"): "give a second period",
    }.items():
        printed = versions.quality("compare", *arguments)
        assert (printed.status, printed.out) == (2, ""), arguments
        assert message in printed.err
    nothing = versions.quality("compare", "day", "2026-03-04", "--tag", "x").out
    assert "Neither side has replies" in nothing


def test_an_edited_scorer_and_another_app_are_not_compared(bench):
    scorer = '[scorers.discreet]\ntype = "checks"\nexpect = {{ must_not_say = ["{}"] }}\n'
    bench.configure(scorer.format("penguins"))
    bench.run(turns("a", 30, model="a", day="2026-01-05"))
    bench.run(turns("c", 30, model="c", app="other"))
    bench.configure(scorer.format("shop"))
    bench.run(turns("b", 30, model="b"))
    rows = compared(bench, "model", "a", "b")
    assert (rows["discreet"]["reason"], rows["discreet"]["low"]) == ("versions_differ", None)
    assert rows["faithfulness"]["difference"] == 0
    assert "share too few topics" in bench.quality("compare", "model", "b", "c").out


def test_the_summary_says_what_it_could_not_compare(bench):
    bench.configure('[select]\nexclude = { surface = ["staging"] }')
    slow = turns("a", 30, model="a", surface="web", latency_ms=900)
    fast = turns("b", 30, model="b", surface="web", latency_ms=100, contexts=None)
    bench.run([*slow, *fast, *turns("c", 3, model="a", surface="staging")])

    def said(*arguments):
        return bench.quality("compare", *arguments, "--format", "jsonl").err

    assert "better in latency. Faithfulness cannot be compared." in said("model", "a", "b")
    assert "[select] leaves out" in said("surface", "web", "staging")


def test_no_score_of_a_team_can_take_the_name_of_a_compared_figure():
    assert not any(map(is_usable_name, LOGGED))
