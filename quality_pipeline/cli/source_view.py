"""Documents' records, for people."""

from collections.abc import Sequence
from datetime import date

from quality_pipeline.cli.console import counted
from quality_pipeline.cli.fix_view import each_once
from quality_pipeline.cli.tables import (
    Field,
    bars,
    number,
    preview,
    print_heading,
    print_pairs,
    print_table,
    print_text,
    prose,
)
from quality_pipeline.cli.topic_view import BAD_RATE, EXAMPLE, EXCESS, app_if_several, heading
from quality_pipeline.records import Json

_FAITHFULNESS = number("faithfulness", spelling=".2f")
_VERDICTS = {
    "harmful": "Harmful: the answers that use it are ungrounded or rated down beyond chance.",
    "noise": "Noise: it is often retrieved, and almost never useful.",
}


def print_sources(sources: Sequence[Json], days: Sequence[date]) -> None:
    useful = Field("useful", lambda row: f"{row['useful']:,} of {row['ranked']:,}", is_number=True)
    counts = number("retrieved"), useful, number("contradicted"), number("answers")
    verdict = Field("verdict", lambda row: ", ".join(_verdicts(row)))
    fields = [prose("source", limit=300), *app_if_several(sources), *counts, BAD_RATE, EXCESS]
    print_table(sources, [*fields, _FAITHFULNESS, verdict], heading("Sources", days))
    for name in dict.fromkeys(name for row in sources for name in _verdicts(row)):
        print_text(_VERDICTS[name])


def print_source(source: Json, days: Sequence[date]) -> None:
    app = f", in {source['app']}" if source["app"] else ""
    print_heading(preview(f"{source['source']}{app}", 1000))
    lines = {
        "Period": f"{days[0]} to {days[-1]} (UTC)",
        "Retrieved": f"in {counted(source['retrieved'], 'turn')}",
        "Useful": f"in {source['useful']:,} of the {source['ranked']:,} where the judge ranked it",
        "Contradicted": f"in {counted(source['contradicted'], 'turn')}",
        "Bad answers": f"{source['bad_answers']:,} of {source['answers']:,}",
        "Bad rate": source["answers"]
        and f"{BAD_RATE.cell(source)}, against {source['app_rate']:.0%} in the app",
        "By day": len(days) > 1 and f"|{bars(source['days'], 'bad_turns', days)}|",
        "Faithfulness": _FAITHFULNESS.cell(source),
        "Verdict": " ".join(_VERDICTS[name] for name in _verdicts(source)),
    }
    print_pairs((name, text) for name, text in lines.items() if text)
    print_table(
        each_once(source["examples"]), EXAMPLE, "Bad answers (`quality explain TURN_ID` says why)"
    )
    counts = number("turns"), number("bad", "bad_turns")
    print_table(source["topics"], [number("id", "topic_id"), prose("name"), *counts], "Topics")


def _verdicts(source: Json) -> list[str]:
    return [name for name in _VERDICTS if source[f"is_{name}"]]
