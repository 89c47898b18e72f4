"""Suite runs, their history and comparisons, for people."""

from collections.abc import Mapping, Sequence
from itertools import islice

from quality_pipeline.cli.console import counted, say
from quality_pipeline.cli.tables import (
    ABSENT,
    Field,
    estimate,
    number,
    plain,
    preview,
    print_heading,
    print_pairs,
    print_table,
    print_text,
    prose,
)
from quality_pipeline.evals.ci_reports import LISTED_FAULTS, faults, metrics_text, run_name
from quality_pipeline.evals.figures import check_figures
from quality_pipeline.evals.runner import SuiteRuns
from quality_pipeline.evals.store import StoredRun
from quality_pipeline.records import Json

_QUOTED_CHARACTERS = 400

_VARIANT = (plain("model"), plain("prompt", "prompt_version"))
_PASS_RATE = number("pass rate", "pass_rate", ".1%")
_COST_AND_LATENCY = (
    Field("cost $", lambda row: _cost(row["cost_usd"]), is_number=True),
    number("p50 ms", "latency_p50_ms", ",.0f"),
    number("p95 ms", "latency_p95_ms", ",.0f"),
)


def suite_run_sections(suite_runs: SuiteRuns) -> dict[str, list[Json]]:
    for _, run in suite_runs.runs:
        for note in run.notes:
            say(note)
    return {
        "failures": [
            {"run_id": stored.row["run_id"], "case_id": case.case_id, "repeat": case.repeat}
            | check._asdict()
            for stored in suite_runs.runs
            for case, check in faults(stored)
        ],
        "trends": [
            {"run_id": row["run_id"]} | figures
            for row, run in suite_runs.runs
            if row["kind"] == "trend"
            for figures in check_figures(run)
        ],
        "runs": [stored.row for stored in suite_runs.runs],
    }


def print_suite_runs(suite_runs: SuiteRuns) -> None:
    for stored in suite_runs.runs:
        _print_run(stored)
    if gates := [row for row, _ in suite_runs.runs if row["kind"] == "gate"]:
        failed = len(suite_runs.failed_gates)
        print_heading(
            f"{counted(len(gates), 'gate')}: {len(gates) - failed} passed, {failed} failed."
        )


def print_history(rows: Sequence[Json], *, each_run: bool) -> None:
    count = [plain("run", "run_id")] if each_run else [number("runs")]
    fields = [
        plain("suite", "experiment"),
        *_VARIANT,
        *count,
        _PASS_RATE,
        number("errors"),
        *_COST_AND_LATENCY,
    ]
    for kind in ("gate", "trend"):
        print_table([row for row in rows if row["kind"] == kind], fields, f"{kind.title()}s")
    key = "metrics" if each_run else "last_metrics"
    scores = [
        {**row, "metric": name, "value": value} for row in rows for name, value in row[key].items()
    ]
    named = [plain("suite", "experiment"), *_VARIANT, *(count if each_run else ())]
    print_table(
        scores,
        [*named, plain("metric"), number("value", spelling=".4f")],
        "Scores" if each_run else "Scores of the last run",
    )


def print_comparison(sections: Mapping[str, Sequence[Json]]) -> None:
    for row in sections["runs"]:
        print_text(f"{row['side']}: {run_name(row)}, run {row['run_id']}")
    fields = [plain("side"), number("cases"), _PASS_RATE, number("errors"), *_COST_AND_LATENCY]
    print_table(sections["runs"], fields, "Side by side")
    interval = "{difference:+.2f} ({difference_low:+.2f} to {difference_high:+.2f})"
    print_table(
        sections["differences"],
        [
            *(plain("metric"), number("cases"), number("a", "a", ".2f"), number("b", "b", ".2f")),
            Field("b - a (95% interval)", interval.format_map),
            Field("better", lambda row: row["better"] or "unclear"),
        ],
        "Paired by case",
    )
    flipped = [
        plain("case", "case_id"),
        number("a", "a", ".0%"),
        number("b", "b", ".0%"),
        plain("change"),
        prose("checks"),
        prose("question"),
    ]
    print_table(sections["flipped"], flipped, "Cases that flipped")
    (verdict,) = sections["verdict"]
    if not verdict["one_judge"]:
        print_text("\nTwo judges scored these runs. `quality eval rescore` puts both under one.")
    print_heading(verdict["summary"])


def _print_run(stored: StoredRun) -> None:
    row, run = stored
    outcome = row["status"].upper() if row["kind"] == "gate" else "TREND"
    print_heading(f"{outcome}  {run_name(row)}")
    tally = (
        f"{row['passed']:,} passed, {row['failed']:,} failed, "
        if row["pass_rate"] is not None
        else ""
    )
    if scored := sum(case.status == "scored" for case in run.cases):
        tally += f"{scored:,} scored, "
    repeats = 1 + max((case.repeat for case in run.cases), default=0)
    size = counted(row["cases"] // repeats, "case") + (f", {repeats} times" if repeats > 1 else "")
    print_text(f"{size}: {tally}{counted(row['errors'], 'error')}. Run {row['run_id']}.")
    if run.metrics:
        print_text(metrics_text(run.metrics))
    if row["kind"] == "trend":
        spread = (
            [Field("over repeats", _spread), number("unsteady", "unsteady_cases")]
            if repeats > 1
            else []
        )
        counts = [number("cases"), number("skipped"), number("errors")]
        print_table(
            check_figures(run),
            [plain("check", "check_name"), estimate("mean", "mean"), *spread, *counts],
        )
    found = faults(stored)
    for case, check in islice(found, LISTED_FAULTS):
        repeat = f" (repeat {case.repeat + 1})" if case.repeat else ""
        print_text(f"  {check.status.upper()} {case.case_id}{repeat}: {check.label}")
        details = {
            "    why": check.reason,
            "    expected": check.expected,
            "    actual": check.actual,
        }
        print_pairs(
            (name, preview(text, _QUOTED_CHARACTERS)) for name, text in details.items() if text
        )
    if more := sum(1 for _ in found):
        print_text(f"  ... and {more:,} more, which the view eval_results has.")
    for note in run.notes:
        print_text(note)


def _cost(dollars: float | None) -> str:
    """A cheap run must not look free."""
    return ABSENT if dollars is None else f"{dollars:.{6 if 0 < dollars < 0.001 else 4}f}"


def _spread(row: Json) -> str:
    return "{lowest_repeat:.2f}-{highest_repeat:.2f}".format_map(row) if row["cases"] else ABSENT
