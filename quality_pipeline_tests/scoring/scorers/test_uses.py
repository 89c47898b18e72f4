"""A team's scorers in warnings, suites, replay and calibration."""

import pytest

from quality_pipeline.monitor.watch import watch
from quality_pipeline.progress import Progress
from quality_pipeline_tests.evals.suites import case, write_file, write_suite
from quality_pipeline_tests.scoring.scorers.common import DISCREET, PROMISE, asked, rubric
from quality_pipeline_tests.support import write_jsonl
from quality_pipeline_tests.workbench import GROUNDED, turn, turns

BOT = f"def answer(question):\n    return {PROMISE!r} if 'back' in question else {GROUNDED!r}\n"
TARGET = {"type": "python", "function": "bot.py:answer"}
STEADY = {"contexts": None, "prompt_version": "v1", "scores": {"toxic": 0}, "rating": "up"}


def test_a_fall_is_traced_to_its_slice_whichever_way_is_bad_and_then_resolves(bench):
    toxic = '[scorers.toxic]\ntype = "own"\nhigher_is_better = false\nwarn_above = 0.1\n'
    bench.configure(f"[judge]\nenabled = false\n{DISCREET}warn_below = 0.9\n{toxic}")
    worse = STEADY | {"prompt_version": "v2", "scores": {"toxic": 0.9}, "rating": "down"}
    bench.run(
        turns("old", 80, day="2026-02-27", **STEADY)
        + turns("same", 60, **STEADY)
        + turns("new", 30, PROMISE, **worse)
    )
    fired = {(row["rule"], row["subject"]): row for row in bench.rows("from warnings")}
    assert fired.keys() == {
        *(("quality_drop", f"shop prompt_version=v2 metric={m}") for m in ("discreet", "toxic")),
        ("quality_drop", "shop prompt_version=v2 metric=thumbs_down"),
        *(("score_threshold", f"shop metric={metric}") for metric in ("discreet", "toxic")),
    }
    assert all(name.startswith("new") for row in fired.values() for name in row["turn_ids"])
    rise = fired["quality_drop", "shop prompt_version=v2 metric=toxic"]["detail"]
    assert rise.startswith("In shop prompt_version=v2, toxic rose from 0.00 to 0.90")

    watch(bench.project, Progress())
    still_open = "select count(*) from incidents where status = 'open' and rule != 'feed_silent'"
    assert bench.value(still_open) == 5
    bench.run(turns("mended", 60, day="2026-03-05", **STEADY))
    watch(bench.project, Progress())
    assert bench.value(still_open) == 0


def test_a_gate_takes_deterministic_scorers_and_a_trend_takes_rubrics(bench, server):
    bench.configure(server.settings(DISCREET + rubric("a") + rubric("b", "nine")))
    write_file(bench, "bot.py", BOT)

    def run(kind, **scorers):
        cases = [case(n, scorers=scorers) | {"question": n} for n in ("hours", "money back")]
        write_suite(bench, cases, target=TARGET, kind=kind)
        return bench.quality("eval", "run")

    assert run("gate", discreet=True).status == 1
    assert "a gate must be deterministic" in run("gate", a=True).err
    assert "there is no scorer 'c'" in run("trend", c=True).err
    assert (run("trend", a=1, b=True).status, len(server.seen)) == (0, 2)
    assert bench.values(
        "select check_name, case_id, status, score from eval_results order by all"
    ) == [
        *(("a", "hours", "passed", 1), ("a", "money back", "failed", 0)),
        *(("b", "hours", "scored", 0), ("b", "money back", "scored", 1)),
        *(("discreet", "hours", "passed", 1), ("discreet", "money back", "failed", 0)),
    ]


def test_a_replay_is_scored_by_every_scorer(bench, server):
    (bench.directory / "bot.py").write_text(BOT)
    replay = '[replay]\ntarget = { type = "python", function = "bot.py:answer" }\n'
    bench.configure(server.settings(DISCREET + rubric("a") + replay))
    bench.run([turn("t", PROMISE)])
    (row,) = bench.quality("replay", "t", "--format", "jsonl").rows
    assert {found["metric"]: found["value"] for found in row["other_scores"]} == {
        "discreet": 1,
        "a": 1,
    }
    assert (row["faithfulness"], asked(server)) == (1, [["a"], ["a"]])
    assert PROMISE in bench.quality("explain", "t").out.partition("Other metrics")[2]


@pytest.mark.parametrize(
    ("metric", "label", "is_true_for_good"),
    [
        ("a", None, True),
        ("discreet", "bad", False),
        ("csat", "bad", False),
        ("thumbs_down", "bad", False),
        ("faithfulness", "bad", False),
    ],
)
def test_any_metric_can_be_calibrated(bench, server, metric, label, is_true_for_good):
    bench.configure(server.settings(DISCREET + rubric("a", extra="sample_rate = 0")))
    records = [
        turn(f"t{n}", GROUNDED if n % 2 else PROMISE, scores={"csat": n % 2}, rating=bool(n % 2))
        | {label or metric: bool(n % 2) == is_true_for_good}
        for n in range(12)
    ]
    path = write_jsonl(bench.directory / "labelled.jsonl", records)
    command = ("calibrate", path, "--metric", metric, *(("--label", label) if label else ()))
    overall = bench.quality(*command, "--format", "jsonl").rows[0]
    assert (overall["metric"], overall["auroc"], overall["balanced_accuracy"]) == (metric, 1, 1)
    assert f"Mean {metric}: {metric != 'thumbs_down':.2f} for " in bench.quality(*command).out
    assert (
        "no scorer's metric" in bench.quality(*command[:3], "typo", "--label", label or metric).err
    )


def test_our_own_metrics_take_a_limit(bench):
    bench.configure("[scorers]\nthumbs_down.warn_above = 0.3\nrisk.warn_above = 0.5")
    bench.run(turns("t", 20, PROMISE, rating="down"))
    fired = (
        "select subject, len(turn_ids) from warnings where rule = 'score_threshold' order by all"
    )
    assert bench.values(fired) == [("shop metric=risk", 3), ("shop metric=thumbs_down", 3)]
