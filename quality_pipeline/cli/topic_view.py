"""Topics, for people."""

from collections.abc import Sequence
from datetime import date

from quality_pipeline.cli.console import counted
from quality_pipeline.cli.fix_view import each_once, people, question
from quality_pipeline.cli.tables import (
    Field,
    bars,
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
from quality_pipeline.records import Json

COLUMNS = (
    *("topic_id", "app", "name", "turns", "people", "bad_turns", "bad_people", "bad_rate"),
    *("bad_rate_low", "bad_rate_high", "app_rate", "excess", "stands_out", "cause", "causes"),
    *("trend", "since", "is_new", "is_gap", "answered_by", "graded"),
)
BAD_RATE = estimate("bad rate", "bad_rate", ".0%")
EXCESS = number("excess", spelling="+z,.0f")
_CHANCE = "None: it has no more bad turns than chance explains."
_QUESTION = Field("question", question, is_prose=True)
EXAMPLE = (plain("turn_id"), plain("cause"), _QUESTION)


def print_topics(topics: Sequence[Json], days: Sequence[date]) -> None:
    figures = number("turns"), number("people"), number("bad", "bad_turns"), BAD_RATE, EXCESS
    notes = Field("notes", _notes, is_prose=True)
    fields = [number("id", "topic_id"), *app_if_several(topics), prose("name"), *figures]
    print_table(topics, [*fields, plain("cause"), notes], heading("Topics", days))
    print_text("The excess is the bad turns beyond what the app's rate predicts.")


def print_coverage(counts: Json) -> None:
    waiting = f", and {counts['pending']:,} wait for `quality run`" if counts["pending"] else ""
    print_text(
        f"Of {counted(counts['turns'], 'turn')}, {counts['placed']:,} have a topic, "
        f"{counts['small_talk']:,} are small talk, {counts['unplaced']:,} fit none{waiting}."
    )


def print_topic(topic: Json, days: Sequence[date]) -> None:
    app = f" of {topic['app']}" if topic["app"] else ""
    print_heading(f"Topic {topic['topic_id']}{app}: {topic['name']}")
    if not topic["turns"]:
        print_text("None of its turns match; --from chooses earlier days.")
        return
    is_called_out = topic["stands_out"] or topic["is_gap"]
    lines = {
        "Period": f"{days[0]} to {days[-1]} (UTC); first asked on {topic['since']:%Y-%m-%d}",
        "Turns": f"{topic['turns']:,} from {people(topic['people'])}, {topic['graded']:,} graded",
        "Bad turns": f"{topic['bad_turns']:,}, affecting {people(topic['bad_people'])}",
        "Bad rate": f"{BAD_RATE.cell(topic)}, against {topic['app_rate']:.0%} in the app",
        "By day": f"|{bars(topic['days'], 'bad_turns', days)}|" if len(days) > 1 else None,
        "Causes": ", ".join(f"{cause} {count:,}" for cause, count in topic["causes"].items()),
        "Notes": _notes(topic),
        "Next step": topic["next_step"] and (topic["next_step"] if is_called_out else _CHANCE),
    }
    print_pairs((name, text) for name, text in lines.items() if text)
    print_table(
        topic["unanswered"],
        [_QUESTION, number("turns"), plain("turn_id")],
        "Questions that a document should answer" if topic["is_gap"] else "Unanswered questions",
    )
    print_table(
        each_once(topic["examples"]),
        EXAMPLE,
        "Bad turns (`quality explain TURN_ID` has the evidence)",
    )
    print_table(each_once(topic["typical"]), EXAMPLE, "Typical questions")
    print_table(
        topic["sources"], [prose("source"), number("retrieved"), number("useful")], "Sources"
    )


def heading(subject: str, days: Sequence[date]) -> str:
    return f"{subject}, {days[0]} to {days[-1]} (UTC). Brackets hold 95% intervals."


def app_if_several(rows: Sequence[Json]) -> list[Field]:
    return [plain("app")] if len({row["app"] for row in rows}) > 1 else []


def _notes(topic: Json) -> str:
    notes = (
        topic["stands_out"] and "stands out",
        topic["is_gap"] and "gap",
        topic["answered_by"] and f"like questions find {preview(topic['answered_by'], 80)}",
        topic["trend"] != "steady" and topic["trend"],
        topic["is_new"] and f"new since {topic['since']:%Y-%m-%d}",
    )
    return ", ".join(filter(None, notes))
