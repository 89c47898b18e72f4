"""The drawn answers as a reviewer sees them. No score is read here."""

from collections.abc import Sequence

import polars as pl
from msgspec.structs import replace

from quality_pipeline.extract.rows import turns_of
from quality_pipeline.extract.selection import is_selected
from quality_pipeline.insights.audits.records import Drawn
from quality_pipeline.records import Turn
from quality_pipeline.scoring.evidence import with_their_sessions
from quality_pipeline.warehouse.project import Project


def read_drawn(
    project: Project, drawn: Sequence[Drawn], actor: str, purpose: str, *, for_llm: bool = False
) -> dict[int, Turn]:
    """By number, those that still have their text. The read is recorded in `body_access`.

    With `for_llm`, without any that `[select]` has come to leave out, since no judge may see them.
    """
    numbers = {turn.turn_key: turn.number for turn in drawn if turn.turn_key and turn.has_text}
    if not numbers:
        return {}
    rows = with_their_sessions(project, [*numbers], [*{turn.day for turn in drawn}])
    rows = rows.filter(pl.col("answer").is_not_null())
    if for_llm:
        rows = rows.filter(is_selected(project.settings.select))
    project.record_access(actor, purpose, rows.select("app", "turn_id").rows())
    # The LLM's call must be the judge's own, or it would not find that one's saved reply.
    turns = turns_of(rows) if for_llm else map(_without_repeats, turns_of(rows))
    return {numbers[key]: turn for key, turn in zip(rows["turn_key"], turns, strict=True)}


def _without_repeats(turn: Turn) -> Turn:
    """The turns of a session often lend the same passages, which a person need read only once."""
    shown = {context.text for context in turn.contexts or []}
    others = {item.text: item for item in turn.other_evidence if item.text not in shown}
    return replace(turn, other_evidence=[*others.values()])
