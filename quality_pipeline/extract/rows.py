"""`raw_events` rows to `extracted_turns` rows, and those back to turns."""

from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import repeat
from operator import attrgetter
from typing import Any

import msgspec
import polars as pl
import zstandard

from quality_pipeline.config import Settings
from quality_pipeline.digests import canonical_json, digest
from quality_pipeline.errors import describe
from quality_pipeline.extract.conversations.trails import TRAIL_COLUMNS, trail_values
from quality_pipeline.extract.signals.tools import with_its_failure
from quality_pipeline.process_pool import spread
from quality_pipeline.records import (
    EVIDENCE_TYPES,
    Context,
    Json,
    Message,
    MetricValue,
    Signal,
    ToolCall,
    Turn,
)
from quality_pipeline.warehouse.catalogue import EXTRACTED_TURNS

JUDGED_HISTORY = 2  # messages: enough to understand a follow-up question
TURN_COLUMNS = (*Turn.__struct_fields__, "context_details", "context_kinds", "own_scores")

_MOST_EARLIER_CALLS = 30
_TURN_FIELDS = frozenset(Turn.__struct_fields__)
_LISTS = (
    ("history", Message),
    ("tool_calls", ToolCall),
    ("planned_calls", ToolCall),
    ("earlier_tool_calls", ToolCall),
    ("conversation_signals", Signal),
)
_FROM_EVENT = ("turn_id", "time")
_COPIED = [
    name
    for name in Turn.__struct_fields__
    if name in EXTRACTED_TURNS.schema.names
    and name not in (*_FROM_EVENT, "contexts", "other_evidence", "earlier_tool_calls", "metadata")
]


def turn_rows(
    events: pl.DataFrame, settings: Settings, *, each_call_once: bool = False
) -> pl.DataFrame:
    """One row for each key, from the last record of each of its parts.

    The extra column `quiet_at` says when a trace that is still open counts as complete. With
    `each_call_once`, a row leaves out the tool calls that a later record repeats.
    """
    latest = _latest_parts(events)
    # As lists, since a pickled slice of a frame carries the bodies of the whole frame.
    records = latest.select("kind", "body", "time").rows()
    extract = partial(_extracted, settings, each_call_once)
    content = pl.concat(spread(extract, records, settings.workers.processes))
    is_open = pl.col("quiet_at").is_not_null()
    rows = (
        latest.select(
            "time",
            "day",
            "turn_key",
            "size",
            "kind",
            "record_hash",
            "arrival",
            "is_undated",
            logged_app="app",
            turn_id="event_id",
        )
        .hstack(content)
        .with_columns(
            app=pl.when(kind="span").then("app").otherwise("logged_app"),
            is_complete=~is_open,
            is_of_transcript=pl.col("kind") == "transcript",
            failure=pl.when(~is_open).then("failure"),
        )
    )
    return EXTRACTED_TURNS.conform(rows).with_columns(rows["quiet_at"])


def _extracted(
    settings: Settings, each_call_once: bool, records: Sequence[tuple[Any, ...]]
) -> pl.DataFrame:
    from quality_pipeline.extract.turns import Extractor, Record  # slow to import

    extractor = Extractor(settings.markers, settings.prices)
    quiet = timedelta(seconds=settings.input.trace_quiet_seconds)
    decompress, decode = zstandard.ZstdDecompressor().decompress, msgspec.json.Decoder().decode
    turns = extractor.extract_all(
        Record(kind, [*map(decode, map(decompress, bodies))], time)
        for kind, bodies, time in records
    )
    for turn in turns:
        if each_call_once and turn.unrepeated_tool_calls is not None:
            own = turn.unrepeated_tool_calls
            turn.planned_calls = [call for call in turn.tool_calls if call not in own]
            turn.tool_calls = own
        if turn.tool_calls or turn.planned_calls:
            turn.tool_calls = [*map(with_its_failure, turn.tool_calls)]
            turn.planned_calls = [*map(with_its_failure, turn.planned_calls)]
    now = datetime.now(UTC)
    quiet_at = [
        t.open_since + quiet if t.open_since and t.open_since + quiet > now else None for t in turns
    ]
    try:
        content = content_rows(turns)
    except Exception:
        content = pl.concat(map(_content_or_reason, turns))
    return content.with_columns(quiet_at=pl.Series(quiet_at, dtype=pl.Datetime("us", "UTC")))


def _latest_parts(events: pl.DataFrame) -> pl.DataFrame:
    """A key's last record says what it is: a whole turn replaces parts, and parts a whole turn."""
    is_part, is_in_day = pl.col("part_id").is_not_null(), pl.col("time").dt.date() == pl.col("day")
    is_current = pl.struct("turn_key", "part_id").is_last_distinct() & (
        is_part == is_part.last().over("turn_key")
    )
    return (
        events.sort("batch", "position")
        .with_columns(
            is_current=is_current,
            # A record dated on another day does not move its turn's time out of the turn's day.
            time=pl.when(is_in_day).then("time").forward_fill().backward_fill().over("turn_key"),
        )
        .filter("is_current")
        .group_by("turn_key", maintain_order=True)
        .agg(
            pl.col("event_id", "app", "day", "kind").last(),
            pl.col("body").sort_by("part_id"),
            pl.min("time"),
            pl.sum("size"),
            (pl.col("batch") % 2**31 * 2**31 + pl.col("position")).min().alias("arrival"),
            (pl.col("time") == pl.col("ingested_at")).any().alias("is_undated"),
            pl.any("makes_turn"),
            pl.col("record_hash").str.head(15).str.to_integer(base=16).bitwise_xor(),
        )
        .filter("makes_turn")
    )


def turns_of(rows: pl.DataFrame) -> Iterator[Turn]:
    """`extracted_turns` rows as turns. A field whose column is left out keeps its default."""
    read = rows.select(name for name in TURN_COLUMNS if name in rows)
    return map(turn_of, read.iter_rows(named=True))


def turn_of(row: Json) -> Turn:
    fields = {name: v for name, v in row.items() if name in _TURN_FIELDS and v is not None}
    for name, kind in _LISTS:
        if fields.get(name):
            fields[name] = [kind(**item) for item in fields[name]]
    if fields.get("parts"):
        fields["parts"] = [*map(turn_of, fields["parts"])]
    if row.get("own_scores"):
        fields["scores"] = [
            MetricValue(**score) for score in row["own_scores"] if score["value"] is not None
        ]
    if fields.get("contexts"):
        kinds = row.get("context_kinds") or repeat("context")
        fields["contexts"] = [*map(_context_of, row["contexts"], row["context_details"], kinds)]
    if fields.get("other_evidence"):
        fields["other_evidence"] = [
            EVIDENCE_TYPES[item["kind"]](item["text"], item["source"])
            for item in row["other_evidence"]
        ]
    if isinstance(fields.get("metadata"), str):
        fields["metadata"] = msgspec.json.decode(fields["metadata"])
    return Turn(**fields)


def _context_of(context: Json, detail: Json, kind: str) -> Context:
    fields = detail["fields"] and msgspec.json.decode(detail["fields"])
    return EVIDENCE_TYPES[kind](
        context["text"], context["source"], detail["title"], context["score"], fields
    )


def content_rows(turns: Sequence[Turn]) -> pl.DataFrame:
    """The columns of `extracted_turns` that follow from the turns alone."""
    columns: dict[str, list[Any]] = {name: [*map(attrgetter(name), turns)] for name in _COPIED}
    passages = [turn.contexts for turn in turns]
    columns |= {
        "contexts": _each(passages, attrgetter("source", "text", "score")),
        "context_details": _each(passages, lambda c: (c.title, _json(c.fields))),
        "context_kinds": _each(passages, attrgetter("kind")),
        "other_evidence": [[(c.kind, c.source, c.text) for c in t.other_evidence] for t in turns],
        "evidence_hash": [*map(_evidence_hash, turns)],
        "had_context": [bool(contexts) for contexts in passages],
        "context_logged": [contexts is not None for contexts in passages],
        "max_retrieval_score": [
            max((c.score for c in contexts or () if c.score is not None), default=None)
            for contexts in passages
        ],
        "sources": [[*{c.source: None for c in cs or () if c.source}] for cs in passages],
        "has_one_score": [*map(_has_one_score, passages)],
        "tool_outcomes": [[(c.name, bool(c.error)) for c in turn.tool_calls] for turn in turns],
        "earlier_tool_calls": [turn.earlier_tool_calls[-_MOST_EARLIER_CALLS:] for turn in turns],
        "call_count": [len(turn.tool_calls) + len(turn.planned_calls) for turn in turns],
        "is_closing": [turn.is_of_undated_transcript or bool(turn.outcome) for turn in turns],
        "has_answer": [bool(turn.answer and not turn.answer.isspace()) for turn in turns],
        "own_scores": [turn.scores or None for turn in turns],
        "refusal": [turn.decision == "abstain" for turn in turns],
        "metadata": [_json(turn.metadata) for turn in turns],
        "background_hash": [*map(_background_hash, turns)],
        "content_hash": [*map(_content_hash, turns)],
    }
    trails = [*map(trail_values, turns)]
    columns |= {name: [values[n] for values in trails] for n, name in enumerate(TRAIL_COLUMNS)}
    return EXTRACTED_TURNS.frame(columns)


def _each(
    passages: list[list[Context] | None], part: Callable[[Context], object]
) -> list[list[object] | None]:
    return [None if contexts is None else [*map(part, contexts)] for contexts in passages]


def _has_one_score(contexts: list[Context] | None) -> bool | None:
    scores = [context.score for context in contexts or () if context.score is not None]
    return len({*scores}) == 1 if len(scores) > 1 else None


def _content_or_reason(turn: Turn) -> pl.DataFrame:
    """A turn that holds a value which no column can store must not take its batch down."""
    try:
        return content_rows([turn])
    except Exception as error:
        return content_rows([Turn(parse_ok=False, parse_error=describe(error))])


def _content_hash(turn: Turn) -> str:
    contexts = [(c.source, c.title, c.text, c.fields) for c in turn.contexts or ()]
    return digest(turn.question, turn.answer, contexts, turn.history[-JUDGED_HISTORY:])


def _background_hash(turn: Turn) -> int:
    return _number_hash(turn.history[:-JUDGED_HISTORY], turn.reference, turn.tool_calls)


def _evidence_hash(turn: Turn) -> int:
    return _number_hash(turn.instructions, turn.other_evidence, turn.history[:-JUDGED_HISTORY])


def _number_hash(*parts: object) -> int:
    return int(digest(*parts)[:15], 16) if any(parts) else 0


def _json(fields: Json | None) -> str | None:
    return canonical_json(fields).decode() if fields else None
