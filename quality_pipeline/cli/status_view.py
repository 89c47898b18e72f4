"""`quality status`, for people."""

from collections.abc import Mapping, Sequence

from quality_pipeline.cli.console import counted
from quality_pipeline.cli.tables import (
    Field,
    number,
    plain,
    print_pairs,
    print_table,
    print_text,
    prose,
    shown,
)
from quality_pipeline.records import Json


def print_status(status: Mapping[str, Sequence[Json]]) -> None:
    (summary,) = status["summary"]
    span = f"{shown(summary['first_turn'])} to {shown(summary['last_turn'])}"
    lines = {
        "Turns": "{turns:,} seen, {selected:,} selected for judging",
        "Outcomes": f"{{graded:,}} graded, {{skipped:,}} skipped, "
        f"{counted(summary['errors'], 'error')}, {{pending:,}} pending",
        "Records": f"{counted(summary['duplicates'], 'duplicate')} dropped, "
        f"{counted(summary['revisions'], 'revision')}, {{rejected:,}} set aside",
        "Waiting": f"{counted(summary['unread_files'], 'unread file')} in incoming/, "
        f"{counted(summary['days_behind'], 'day')} behind",
        "Judge": "{judge_version}" if summary["judge_enabled"] else "off ([judge] enabled = false)",
        "Turn times": span if summary["turns"] else "none",
        "Last successful run": shown(summary["last_successful_run"] or "never"),
    }
    if summary["multi_turn_conversations"] or summary["conversations_with_signals"]:
        lines["Conversations"] = (
            "{conversations:,} seen, {open_conversations:,} still open, "
            "{conversations_with_signals:,} with a signal"
        )
    if summary["pending_reason"]:
        lines["Pending because"] = "{pending_reason}"
    if summary["judge_calls_today"]:
        lines["Judge today"] = counted(summary["judge_calls_today"], "call")
        if summary["judge_cost_today_usd"] is not None:
            lines["Judge today"] += ", ${judge_cost_today_usd:.4f}"
        if summary["daily_budget_usd"] is not None:
            lines["Judge today"] += " of a budget of ${daily_budget_usd:g}"
    if summary["notices_pending"] or summary["notices_failed"]:
        lines["Unsent notices"] = "{notices_pending:,} waiting, {notices_failed:,} given up"
        lines["Unsent notices"] += " ({notice_error})" if summary["notice_error"] else ""
    if summary["has_unfinished_erasure"]:
        lines["Erasure"] = "unfinished. Unless it is still running, `quality run` finishes it."
    pairs = [(name, line.format_map(summary)) for name, line in lines.items()]
    print_pairs([*pairs, *map(_export_line, status.get("score_exports", ()))])
    print_reasons(status["reasons"])
    print_scorers(status)
    print_table(
        status["rejected"],
        [prose("file", "source", 400), number("line"), prose("reason", limit=400)],
        "Latest lines set aside (all are in the view rejected_records)",
    )
    if summary["unread_files"] or summary["days_behind"]:
        print_text(
            "\nWork is waiting. `quality run` does it, or Dagster's daemon if it is running."
        )


def _export_line(row: Json) -> tuple[str, str]:
    line = f"{row['sent']:,} sent, {counted(row['days_waiting'], 'day')} waiting"
    line += f", {row['refused']:,} refused" * bool(row["refused"])
    line += f", {row['untraced']:,} with no trace" * bool(row["untraced"])
    return f"Scores to {row['export']}", f"{line}. {row['note']}" if row["note"] else line


def print_scorers(sections: Mapping[str, Sequence[Json]]) -> None:
    counts = [number(name) for name in ("scored", "skipped", "errors", "pending")]
    levels = {row["level"] for row in sections["scorers"]}
    of = [Field("of", lambda row: f"{row['level']}s")] if "conversation" in levels else []
    fields = [plain("scorer"), plain("type"), *of, plain("from", "first_day"), *counts]
    print_table(sections["scorers"], fields, "Your scorers")
    why = plain("scorer"), plain("status"), plain("reason")
    for level in ("turn", "conversation"):
        print_table(
            [row for row in sections["scorer_reasons"] if row["level"] == level],
            [*why, number(f"{level}s", "turns"), prose("meaning")],
            f"{level.capitalize()}s that they have not scored",
        )


def print_reasons(rows: Sequence[Json]) -> None:
    fields = plain("status", "judge_status"), plain("reason"), number("turns"), prose("meaning")
    print_table(rows, fields, "Turns without a score")
