"""What to fix, for people."""

import shlex

from quality_pipeline.cli.console import counted
from quality_pipeline.cli.tables import (
    PREVIEW_CHARACTERS,
    bars,
    preview,
    print_heading,
    print_pairs,
    print_text,
)
from quality_pipeline.records import Json
from quality_pipeline.reports.advice import UNGRADED
from quality_pipeline.reports.report import Report


def why_nothing(report: Report) -> str:
    if report.has_causes:
        return "Nothing stands out: no topic, source or cause fails beyond chance."
    return "Not known: no turn of these days has been checked for a cause, or they have expired."


def print_fixes(report: Report) -> None:
    lines, days = report.sections["what_to_fix"], report.days
    print_heading("What to fix")
    if not lines:
        print_text(why_nothing(report))
    if not report.rules_are_on:
        print_text(UNGRADED)
    period = f" --from {days[0]} --to {days[-1]}" if report.is_narrowed else ""
    for place, line in enumerate(lines, 1):
        app = f"{line['app']}: " if line["app"] else ""
        print_text(preview(f"{place}. {app}{line['title']}", 400))
        pairs = [("cause", line["cause"]), ("bad turns", _count(line))]
        if len(days) > 1:
            chart = bars(line["days"], "bad_turns", days)
            pairs.append(("trend", f"|{chart}| {line['trend'] or 'too few turns to tell'}"))
        if line["is_new"]:
            pairs.append(("new", f"since {line['since']:%Y-%m-%d}"))
        if line["kind"] == "source" and line["topic"]:
            pairs.append(("most in", f"{line['topic']} (topic {line['topic_id']})"))
        examples = each_once(line["examples"])
        pairs += [("example", f"{question(row)} ({row['turn_id']})") for row in examples]
        pairs += [("next step", line["next_step"]), ("more", _command(line, period))]
        print_pairs((f"   {name}", text) for name, text in pairs if text)


def question(row: Json) -> str:
    return preview(row["question"] or "(no text)", PREVIEW_CHARACTERS)


def each_once(examples: list[Json]) -> list[Json]:
    """Without the later copies of a question."""
    first: dict[str, Json] = {}
    for row in examples:
        first.setdefault(row["question"] or row["turn_id"], row)
    return [*first.values()]


def people(number: int) -> str:
    return "1 person" if number == 1 else f"{number:,} people"


def bad_share(line: Json) -> str:
    """Such as "69 of 75 turns (92%)"."""
    whole = counted(line["turns"], "answer" if line["kind"] == "source" else "turn")
    return f"{line['bad_turns']:,} of {whole} ({line['bad_turns'] / line['turns']:.0%})"


def _count(line: Json) -> str:
    count = f"{bad_share(line)}, affecting {people(line['bad_people'])}"
    if line["kind"] == "cause":
        return count
    return f"{count}; {line['excess']:,.0f} more than the app's rate predicts"


def _command(line: Json, period: str) -> str | None:
    if line["kind"] == "topic":
        return f"quality topics show {line['topic_id']}{period}"
    if line["kind"] == "source":
        dashes = "-- " if line["source"].startswith("-") else ""
        return f"quality sources{period} {dashes}{shlex.quote(line['source'])}"
    return None
