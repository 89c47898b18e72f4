"""The report and the status, for people."""

from collections import defaultdict
from collections.abc import Sequence

from quality_pipeline.cli.console import counted
from quality_pipeline.cli.context_view import CONTEXT_FIGURES
from quality_pipeline.cli.fix_view import print_fixes
from quality_pipeline.cli.status_view import print_reasons
from quality_pipeline.cli.tables import (
    Field,
    estimate,
    number,
    plain,
    print_heading,
    print_pairs,
    print_table,
    print_text,
    prose,
)
from quality_pipeline.metric_names import ON_TOPIC, ON_TOPIC_CAVEAT, is_offline_version
from quality_pipeline.monitor.firings import subject_name
from quality_pipeline.monitor.topics import named_subject
from quality_pipeline.records import Json
from quality_pipeline.reports.crowding import crowded_labels, crowding_hints, largest
from quality_pipeline.reports.report import Report

_BAR_CELLS = 10

_SUBJECT = Field("app/surface", lambda row: subject_name(row["app"], row["surface"]))
_FAITHFULNESS = estimate("faithfulness", "faithfulness")
_UNGROUNDED = number("ungrounded", "ungrounded_share", ".0%")
_REFUSED = number("refused", "refusal_rate", ".0%")
_METRIC_TABLES = {  # the title, and the first columns of figures
    "turn": ("Your metrics", estimate("mean", "mean"), number("scored", "n")),
    "conversation": (
        "Conversations (`quality conversations` lists the worst)",
        estimate("share or mean", "mean", ".1%"),
        number("conversations", "n"),
    ),
}


def print_report(report: Report) -> None:
    parts = report.sections
    judges = sorted({row["judge_version"] for row in parts["coverage"]})
    judge = [plain("judge", "judge_version")] if len(judges) > 1 else []
    turns, graded = (sum(row[key] for row in parts["coverage"]) for key in ("turns", "graded"))
    print_heading(f"Answer quality, {report.days[0]} to {report.days[-1]} (UTC)")
    print_text(
        f"{counted(turns, 'turn')}, {graded:,} graded by {' and '.join(judges)}. "
        "Brackets hold 95% intervals."
    )
    if pending := sum(row["pending"] for row in parts["coverage"]):
        print_text(f"PARTIAL: {pending:,} still waiting for the judge; `quality status` says why.")
    for row in parts["disputes"]:
        print_text(
            f"Disputed: {row['disputed_claims']:,} of {counted(row['claims'], 'claim')}, in "
            f"{counted(row['disputed_turns'], 'turn')}, where {row['judge_version']} goes against "
            "the words of the contexts."
        )
    for hint in crowding_hints(crowded_labels([*parts["coverage"], *parts["versions"]])):
        print_text(hint)
    print_fixes(report)
    _print_warnings(parts["warnings"], report.rules_are_on)
    is_offline = all(map(is_offline_version, judges))
    metrics = [
        _FAITHFULNESS,
        estimate("context precision", "context_precision"),
        estimate(ON_TOPIC if is_offline else "answer relevancy", "answer_relevancy"),
    ]
    scored = [row for row in parts["coverage"] if row["graded"]]
    _print_largest(scored, "graded", [_SUBJECT, *judge, number("graded"), *metrics], "Scores")
    if scored and any(map(is_offline_version, judges)):
        print_text(ON_TOPIC_CAVEAT)
    for level in _METRIC_TABLES:
        _print_metrics([row for row in parts["metrics"] if row["level"] == level], level)
    outcomes = [number(name) for name in ("turns", "graded", "skipped", "errors", "pending")]
    _print_largest(
        parts["coverage"],
        "turns",
        [_SUBJECT, *judge, *outcomes, number("answers graded", "coverage", ".0%"), _REFUSED],
        "Coverage",
    )
    print_reasons(parts["reasons"])
    counts = [number("turns"), number("graded")]
    print_table(
        parts["trend"],
        [plain("day"), *judge, *counts, _FAITHFULNESS, Field("", _bar), _UNGROUNDED, _REFUSED],
        "Day by day",
    )
    _print_judge_changes(parts["judge_changes"])
    version = [plain("app"), plain("model"), plain("prompt", "prompt_version"), *judge]
    _print_largest(
        [r for r in parts["versions"] if r["graded"] and (r["model"] or r["prompt_version"])],
        "graded",
        [*version, number("graded"), _FAITHFULNESS],
        "By model and prompt version",
    )
    _print_worst_turns(parts["worst_turns"])
    print_table(
        parts["unanswered"],
        [prose("question"), plain("app"), number("refused"), number("no context", "no_context")],
        "Questions most often refused or left without context",
    )
    print_context_quality(report)


def print_context_quality(report: Report) -> None:
    _print_largest(
        report.sections["context_quality"],
        "samples",
        [plain("app"), plain("planner", "planner_version"), *CONTEXT_FIGURES],
        "Context quality (`quality context` has more)",
    )


def _print_metrics(rows: Sequence[Json], level: str) -> None:
    title, mean, scored = _METRIC_TABLES[level]
    figures = mean, scored, number("skipped"), number("errors")
    fields = [prose("metric"), _SUBJECT, *_version_if_several(rows), *figures]
    _print_largest(rows, "n", fields, title)
    of_caveat = defaultdict[str, dict[str, None]](dict)
    for row in rows:
        if row["caveat"]:
            of_caveat[row["caveat"]][row["metric"]] = None
    for caveat, metrics in of_caveat.items():
        print_text(f"{', '.join(metrics)}: {caveat}")


def _version_if_several(rows: Sequence[Json]) -> list[Field]:
    versions = {(row["metric"], row["version"]) for row in rows}
    return [prose("version")] if len(versions) > len({row["metric"] for row in rows}) else []


def _print_largest(rows: Sequence[Json], by: str, fields: Sequence[Field], title: str) -> None:
    listed = largest(rows, by)
    print_table(listed, fields, title)
    if len(listed) < len(rows):
        print_text(f"These are the {len(listed)} largest of {len(rows):,}; --format csv has all.")


def _print_judge_changes(changes: Sequence[Json]) -> None:
    apps = defaultdict(list)
    for row in changes:
        apps[row["day"], row["value"]].append(subject_name(row["app"], None))
    for (day, judge), names in apps.items():
        judged = f"{names[0]} is" if len(names) == 1 else f"{len(names):,} apps are"
        print_text(
            f"A break in the series: from {day}, {judged} judged by {judge}, "
            "whose figures do not compare with those before."
        )


def _print_warnings(warnings: Sequence[Json], rules_are_on: bool) -> None:
    print_heading("Warnings")
    if not warnings:
        print_text(
            "None."
            if rules_are_on
            else "None, and the quality rules are off: [judge] enabled is false."
        )
    for row in warnings:
        when = f"on {row['last_day']}"
        if row["days"] > 1:
            when = f"on {row['days']} days from {row['first_day']} to {row['last_day']}; the worst"
        text = f"{named_subject(row)}: {row['rule']} {when}:\n{row['detail']}\n{row['next_step']}"
        label = "NOISE" if row["within_noise"] else row["severity"].upper()
        print_pairs([(f"{label:8}", text)])


def _print_worst_turns(turns: Sequence[Json]) -> None:
    if turns:
        print_heading("Worst turns (`quality explain TURN_ID` shows the evidence)")
    copies = defaultdict(list)
    for row in turns:
        copies[row["app"], row["question_preview"], row["failed_claim"]].append(row)
    for row, *others in copies.values():
        place = ", ".join(str(part) for part in (row["app"], row["day"]) if part)
        figures = "risk {risk:.2f}, faithfulness {faithfulness:.2f}"
        if row["risk"] is None:
            figures = "no evidence, claim risk {claim_risk:.2f}"
        print_text(f"{row['turn_id']}  ({place})  {figures.format_map(row)}")
        quoted = [prose("  asked", "question_preview"), prose("  claimed", "failed_claim")]
        pairs = [(field.heading, field.cell(row)) for field in quoted]
        if others:
            pairs.append(("  also in", ", ".join(other["turn_id"] for other in others)))
        print_pairs(pairs)


def _bar(row: Json) -> str:
    if row["faithfulness"] is None:
        return ""
    filled: int = round(row["faithfulness"] * _BAR_CELLS)
    return "█" * filled + "░" * (_BAR_CELLS - filled)
