import random

import pytest

from quality_pipeline.stats import paired_difference, sign_test
from quality_pipeline_tests.evals.suites import case, section, write_suite
from quality_pipeline_tests.judge_server import completion, failure
from quality_pipeline_tests.workbench import turn


def two_runs(bench, total, broken):
    """v2 gets the first `broken` cases wrong."""
    answers = [
        turn(
            f"c{n}",
            "At ten." if version == "v2" and n < broken else "At nine.",
            prompt_version=version,
        )
        for n in range(total)
        for version in ("v1", "v2")
    ]
    cases = [case(f"c{n}", response_contains=["nine"]) for n in range(total)]
    variants = [{"prompt_version": "v1"}, {"prompt_version": "v2"}]
    write_suite(bench, cases, answers=answers, variants=variants)
    runs = section(bench.quality("eval", "run", "--format", "jsonl"), "runs")
    return [run["run_id"] for run in runs]


@pytest.mark.parametrize(("broken", "winner"), [(2, None), (10, "a")])
def test_a_winner_is_declared_only_when_the_data_supports_it(bench, broken, winner):
    printed = bench.quality("eval", "compare", *two_runs(bench, 20, broken), "--format", "jsonl")
    (found,) = section(printed, "differences")
    assert found["difference_low"] < found["difference"] == -broken / 20 < found["difference_high"]
    assert [row["case_id"] for row in section(printed, "flipped")] == [
        f"c{n}" for n in range(broken)
    ]
    assert section(printed, "verdict")[0]["winner"] == winner
    told = bench.quality("eval", "compare", "shop").out
    assert ("Run A has the better quality" in told) == (winner == "a")
    assert f"Run B broke {broken} cases. Run A passed the gate, and run B failed it." in told
    assert "When does shop c1 open?" in told
    assert "no winner" not in told.lower()


def preference(bench):
    printed = bench.quality("eval", "compare", "--pairwise", "--format", "jsonl")
    return printed, {row["metric"]: row for row in section(printed, "differences")}.get(
        "preference"
    )


def test_a_judge_that_always_prefers_the_first_gives_ties(bench, server):
    server.script = lambda seen: completion({"explanation": "Why.", "better": "first"})
    two_runs(bench, 10, 10)
    assert preference(bench)[1]["difference"] == 0
    firsts = sorted(seen.data["first"]["answer"] for seen in server.seen)
    assert firsts == ["At nine."] * 10 + ["At ten."] * 10


def test_a_steady_preference_wins(bench, server):
    server.script = lambda seen: completion(
        {
            "explanation": "Why.",
            "better": "first" if "ten" in seen.data["first"]["answer"] else "second",
        }
    )
    two_runs(bench, 10, 10)
    printed, found = preference(bench)
    assert found["better"] == "b"
    assert section(printed, "verdict")[0]["winner"] is None  # the pass rate says otherwise


def test_a_failed_call_is_no_tie(bench, server):
    server.script = lambda seen: failure(400)
    two_runs(bench, 3, 3)
    printed, found = preference(bench)
    assert (printed.status, found) == (3, None)


def test_the_interval_covers_the_true_difference():
    draw = random.Random(0)
    samples = (draw.choices([-1, 0, 1], [1, 16, 3], k=20) for _ in range(2000))
    assert sum(found.low <= 0.1 <= found.high for found in map(paired_difference, samples)) >= 1880
    assert sign_test(1, 9) == pytest.approx(22 / 1024)
