"""The one declaration of each Delta table."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import msgspec
import pyarrow as pa

from quality_pipeline.lazy_polars import pl
from quality_pipeline.metric_names import FIRST_METRICS
from quality_pipeline.records import Json

TEXT = pa.string()
FLAG = pa.bool_()
COUNT = pa.int64()
NUMBER = pa.float64()
TIME = pa.timestamp("us", "UTC")


class Column(NamedTuple):
    name: str
    type: pa.DataType
    description: str
    internal: bool = False  # bookkeeping that the views leave out
    derived: bool = False  # not stored: the table's view works it out


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    grain: str
    declared: tuple[Column, ...]

    @cached_property
    def columns(self) -> list[Column]:
        """Those that are stored."""
        return [column for column in self.declared if not column.derived]

    @cached_property
    def schema(self) -> pa.Schema:
        return pa.schema([(column.name, column.type) for column in self.columns])

    @property
    def public_columns(self) -> list[Column]:
        return [column for column in self.declared if not column.internal]

    def public_rows(self, rows: pl.DataFrame) -> Iterator[Json]:
        """Rows that have their derived columns, as this table's view shows them."""
        for row in rows.select(c.name for c in self.public_columns).iter_rows(named=True):
            yield with_json_decoded(row, {"metadata"} & row.keys())

    @cached_property
    def dtypes(self) -> pl.Schema:
        return pl.Schema(self.schema)

    def empty(self) -> pl.DataFrame:
        return self._no_rows.clone()

    @cached_property
    def _no_rows(self) -> pl.DataFrame:
        return pl.DataFrame(schema=self.dtypes)

    def frame(self, values: Mapping[str, Sequence[Any]]) -> pl.DataFrame:
        """Columns of this table from Python values; tuples fill structs by position."""
        # Arrow converts nested values about seven times as fast as Polars' own constructor.
        arrays = {name: pa.array(v, self.schema.field(name).type) for name, v in values.items()}
        return pl.DataFrame(pa.table(arrays))

    def conform(self, rows: pl.DataFrame) -> pl.DataFrame:
        """The rows in this table's column order and types, null where a column is absent."""
        given = {*rows.columns}
        return rows.select(
            cast if name in given else null for name, (cast, null) in self._conforming.items()
        )

    @cached_property
    def _conforming(self) -> dict[str, tuple[pl.Expr, pl.Expr]]:
        """Kept, since making them takes longer than using them on a few rows."""
        return {
            name: (pl.col(name).cast(dtype), pl.repeat(None, pl.len()).cast(dtype).alias(name))
            for name, dtype in self.dtypes.items()
        }


def with_json_decoded(row: Json, names: Iterable[str]) -> Json:
    return row | {name: msgspec.json.decode(row[name]) for name in names if row[name]}


def _list_of(**fields: pa.DataType) -> pa.DataType:
    return pa.list_(pa.struct(fields))


def _derived(name: str, kind: pa.DataType, description: str) -> Column:
    return Column(name, kind, description, derived=True)


def _internal(name: str, kind: pa.DataType, description: str) -> Column:
    return Column(name, kind, description, internal=True)


def _mean_columns(name: str) -> tuple[Column, ...]:
    return (
        _derived(f"{name}_mean", NUMBER, f"Mean {name} of the graded turns."),
        _derived(f"{name}_low", NUMBER, "Lower end of its 95% plus-four interval."),
        _derived(f"{name}_high", NUMBER, "Upper end of that interval."),
        _derived(f"{name}_n", COUNT, "Turns in the mean."),
        _derived(f"{name}_squares", NUMBER, "Sum of squared scores, for pooling rows."),
    )


_METRIC_VALUES = _list_of(metric=TEXT, value=NUMBER, explanation=TEXT)
_TOOL_CALLS = _list_of(name=TEXT, arguments=TEXT, result=TEXT, error=TEXT)
_SIGNALS = _list_of(name=TEXT, turn=COUNT, start=COUNT, end=COUNT, tool=TEXT, count=COUNT)
_METRIC_SUMS = _list_of(
    scorer=TEXT,
    metric=TEXT,
    version=TEXT,
    n=COUNT,
    mean=NUMBER,
    squares=NUMBER,
    skipped=COUNT,
    errors=COUNT,
    last_time=TIME,
)

_DAY = Column("day", pa.date32(), "The UTC day, by which the table is partitioned.")
_BATCH = _internal("batch", COUNT, "The commit that wrote the row.")
_SIZE = _internal("size", COUNT, "Bytes of the record before compression.")
_TURN_ID = Column("turn_id", TEXT, "The record's id, or a hash of the record.")
_APP = Column("app", TEXT, "The product that logged the turn.")
_TURN_KEY = Column("turn_key", TEXT, "A hash of app and turn_id. Join views on it.")
_SURFACE = Column("surface", TEXT, "Where the question was asked.")
_MODEL = Column("model", TEXT, "The model that answered.")
_PROMPT_VERSION = Column("prompt_version", TEXT, "The version of the product's prompt.")
_JUDGE_VERSION = Column(
    "judge_version", TEXT, "A hash of the judge and of each setting that can change a verdict."
)
_CONTENT_HASH = _internal("content_hash", TEXT, "Hashes of what a judge sees.")
_RECORD_HASH = _internal("record_hash", COUNT, "Hash of the turn's logged records.")

RAW_EVENTS = Table(
    "raw_events",
    "record or span ingested, revisions included",
    (
        Column("event_id", TEXT, "The record's id or trace id, or a hash of the record."),
        Column("part_id", TEXT, "Which part of its turn it is, such as a span's id."),
        _APP,
        Column("time", TIME, "When it happened, or else when it was first ingested."),
        _DAY,
        Column("source", TEXT, "The file or SQL source that it came from."),
        Column("line", COUNT, "Its line in that file."),
        Column("kind", TEXT, "turn, event, span, transcript, signal or context_sample."),
        Column("format", TEXT, "The format that it was recognised as."),
        Column("is_revision", FLAG, "An earlier record has the same key and part."),
        Column("ingested_at", TIME, "When it was stored."),
        _TURN_KEY,
        Column("body", pa.binary(), "The whole record as JSON, compressed with zstd."),
        _internal("record_hash", TEXT, "Hash of the record."),
        _internal("transcript_place", TEXT, "Hashes of a transcript's messages."),
        _internal("makes_turn", FLAG, "False for a span about no model."),
        # Negative for a record that had been extracted when an erasure rewrote it: it is no news.
        _internal("position", COUNT, "Order of ingestion within the batch."),
        _SIZE,
        _BATCH,
    ),
)

EXTRACTED_TURNS = Table(
    "extracted_turns",
    "turn, planning calls included",
    (
        _TURN_ID,
        Column("time", TIME, "When it happened, or else when it was first ingested."),
        _DAY,
        _APP,
        _SURFACE,
        _MODEL,
        _PROMPT_VERSION,
        Column("user_id", TEXT, "Who asked."),
        Column("session_id", TEXT, "The conversation, if the log names it."),
        Column("trace_id", TEXT, "The id of its trace."),
        Column("latency_ms", NUMBER, "Time to answer."),
        Column("tags", pa.list_(TEXT), "The tags that the log gave it."),
        Column("rating", TEXT, "The user's rating: up, down, or as logged."),
        Column("rating_reason", TEXT, "What the user said with the rating."),
        Column("guard_flags", pa.list_(TEXT), "What output guards flagged."),
        Column("decision", TEXT, "answer, abstain or clarify: as logged, or else detected."),
        Column("outcome", TEXT, "How its conversation ended, if the record says so."),
        Column("question", TEXT, "What the user asked."),
        Column("answer", TEXT, "What the product said."),
        Column("reference", TEXT, "A known good answer."),
        Column("history", _list_of(role=TEXT, content=TEXT), "Earlier messages."),
        Column(
            "contexts",
            _list_of(source=TEXT, text=TEXT, score=NUMBER),
            "The retrieved passages, in order. It is null if they were not logged, and empty "
            "if nothing was retrieved.",
        ),
        Column(
            "context_details",
            _list_of(title=TEXT, fields=TEXT),
            "Each context's title, and its other fields as JSON text.",
        ),
        Column(
            "context_kinds",
            pa.list_(TEXT),
            "Each context's kind: context, tool_result or earlier_turn.",
        ),
        # Parquet's dictionary holds a repeated text once in a file, and it goes with its last row.
        Column("instructions", TEXT, "The system prompt, without the contexts in it."),
        Column(
            "other_evidence",
            _list_of(kind=TEXT, source=TEXT, text=TEXT),
            "What else the record shows that the bot was given, such as tools' errors.",
        ),
        Column(
            "tool_calls",
            _TOOL_CALLS,
            "The tool calls made for this reply, including those of its planning calls.",
        ),
        Column(
            "remarks", pa.list_(TEXT), "What the bot said beside those calls. It is not judged."
        ),
        Column("is_synthesis", FLAG, "True if it answers the user, and false for a planning call."),
        Column("parse_ok", FLAG, "True if it is an answer and could be read."),
        Column("is_complete", FLAG, "False for a trace that still waits for spans."),
        Column("parse_error", TEXT, "Why it could not be read."),
        Column("failure", TEXT, "provider_error, incomplete_answer or no_final_answer."),
        Column("provider_error", TEXT, "What the model's provider reported."),
        Column("signals", pa.list_(TEXT), "Trouble that the log names: throttled, rerank_uniform."),
        Column("had_context", FLAG, "True if at least one context holds text."),
        Column("refusal", FLAG, "True if the decision is abstain."),
        Column("max_retrieval_score", NUMBER, "The highest score among the contexts."),
        Column("input_tokens", COUNT, "Tokens sent to the model."),
        Column("output_tokens", COUNT, "Tokens that it wrote."),
        Column("cost_usd", NUMBER, "What the turn cost; null when unknown."),
        Column("metadata", TEXT, "The record's other fields, as JSON."),
        _TURN_KEY,
        _internal("has_answer", FLAG, "The answer is not blank."),
        _internal("context_logged", FLAG, "contexts is not null."),
        # So that the rules need not read the columns that hold text.
        _internal("sources", pa.list_(TEXT), "The contexts' distinct sources."),
        _internal("has_one_score", FLAG, "Null unless several contexts have scores."),
        _internal("tool_outcomes", _list_of(name=TEXT, failed=FLAG), "Of each call."),
        _internal("background_hash", COUNT, "Of what only rubrics read."),
        _internal("evidence_hash", COUNT, "Of the evidence beside the contexts."),
        _internal("arrival", COUNT, "Orders turns that have the same time."),
        _internal("planned_calls", _TOOL_CALLS, "Those that a later record should repeat."),
        _internal("earlier_tool_calls", _TOOL_CALLS, "The latest that its history shows."),
        _internal("call_count", COUNT, "Its own and its planned calls."),
        _internal("is_of_transcript", FLAG, "It came in one."),
        _internal("is_undated", FLAG, "Its time is that of its ingestion."),
        _internal("is_closing", FLAG, "As a last turn, it closes its conversation at once."),
        # See extract/conversations/trails.py.
        _internal("trail", pa.list_(COUNT), "Hashes of its history's last exchanges."),
        _internal("depth", COUNT, "The number of exchanges in its history."),
        _internal("exchange_hash", COUNT, "Of its question and answer."),
        _internal("step_hash", COUNT, "The same for a reply and the calls that lead to it."),
        # Where an exported score belongs.
        _internal("span_id", TEXT, "Of the call that wrote the answer."),
        _internal("response_id", TEXT, "As that call's provider gave it."),
        _internal("environment", TEXT, "Of its trace."),
        _internal("session_is_inferred", FLAG, "Langfuse has its trace, but no such session."),
        _internal("own_scores", _METRIC_VALUES, "The team's own, as logged."),
        _RECORD_HASH,
        _CONTENT_HASH,
        _SIZE,
        _BATCH,
    ),
)

# Stored, it has a row for each turn. That of a conversation's first reply also has the whole's
# figures, and its view shows those rows. No column holds logged text.
CONVERSATIONS = Table(
    "conversations",
    "conversation",
    (
        Column("conversation_id", TEXT, "The session id, or else `turn:` and its first turn's id."),
        _APP,
        Column("day", pa.date32(), "UTC day of its first reply; the partition."),
        Column("started_at", TIME, "The time of its first turn."),
        Column("ended_at", TIME, "The time of its last turn."),
        Column("turns", COUNT, "Replies to the user, failed ones included."),
        _derived(
            "is_closed",
            FLAG,
            "True once it has been quiet for long enough, or is known to be over.",
        ),
        Column("signals", pa.list_(TEXT), "The names of the signals that it shows."),
        _derived("outcome", TEXT, "resolved, unresolved, handed_off or unclear; null if unknown."),
        _derived("outcome_source", TEXT, "Where the outcome came from: log or llm."),
        _derived("goal", TEXT, "What the user wanted, in the LLM's words."),
        _derived("wrong_turn_id", TEXT, "The turn where it went wrong, according to the LLM."),
        _derived(
            "risk",
            NUMBER,
            "The highest risk among its turns. A turn with no risk gives its claim_risk.",
        ),
        Column("cost_usd", NUMBER, "Sum of the known costs, planning calls included."),
        Column("surface", TEXT, "The surface of its first reply."),
        Column("model", TEXT, "The model of its first reply."),
        Column("prompt_version", TEXT, "The prompt version of its first reply."),
        Column("tags", pa.list_(TEXT), "The tags of all its turns."),
        Column("conversation_key", TEXT, "A hash of app and conversation_id. Join views on it."),
        _internal("closes_at", TIME, "When it counts as closed."),
        _internal("logged_outcome", TEXT, "The last that a record gave."),
        _internal("is_cut", FLAG, "Retention took its start, under which it was counted."),
        _internal(
            "scored_in", TEXT, "The key of a transcript's turn that logs the whole's scores."
        ),
        _internal("is_selected", FLAG, "The select settings leave none of its turns out."),
        _internal("content_hash", TEXT, "Of its turns' records. Null but in a first reply's row."),
        _internal("evidence_hash", COUNT, "Of how those are read, and of the signals."),
        _internal("size", COUNT, "Bytes of its records."),
        _internal("turn_id", TEXT, "The turn that the row is about."),
        _internal("turn_key", TEXT, "Its key."),
        _internal("turn_batch", COUNT, "The commit that wrote its row of extracted_turns."),
        _internal("parent_key", TEXT, "With no session id, the turn that it continues."),
        _internal("steps_back", COUNT, "The exchanges from that turn to this."),
        _internal("rank", COUNT, "Its place in the dialogue, from 0. Null if it adds nothing."),
        _internal("position", COUNT, "Its place among the replies, from 1."),
        _internal("keeps_plan", FLAG, "No later record repeats its planned calls."),
        _internal("turn_signals", _SIGNALS, "Those that it shows."),
        _BATCH,
    ),
)

# Stored, it has a row for each time that any scorer saw a turn. Its view shows groundedness.
JUDGED_SCORES = Table(
    "judged_scores",
    "turn (its newest score)",
    (
        _TURN_ID,
        _DAY,
        _APP,
        _JUDGE_VERSION,
        Column("judge_status", TEXT, "ok, skipped or error. A pending turn has no row."),
        Column("reason", TEXT, "Why there is no score: a code, then any detail after a colon."),
        _derived("faithfulness", NUMBER, "Supported claims / claims."),
        _derived("context_precision", NUMBER, "Average precision of the useful contexts."),
        _derived("answer_relevancy", NUMBER, "How far the answer addresses the question."),
        _derived("risk", NUMBER, "How likely the turn is to hold an unsupported claim."),
        _derived(
            "claim_risk",
            NUMBER,
            "The mean of its claims' risks. An answer with no evidence has it too.",
        ),
        Column("question_preview", TEXT, "The first 200 characters of the question."),
        Column(
            "claims",
            _list_of(
                claim=TEXT,
                verdict=TEXT,
                evidence=TEXT,
                source=TEXT,
                explanation=TEXT,
                disputed=FLAG,
            ),
            "The verdicts that claim_verdicts lists.",
        ),
        Column("evidence_kinds", pa.list_(TEXT), "For each claim, what its evidence came from."),
        Column("has_dispute", FLAG, "True if one of its claims is disputed."),
        Column("useful_contexts", pa.list_(FLAG), "For each context, whether it was useful."),
        Column("judged_at", TIME, "When it was judged or skipped."),
        _TURN_KEY,
        _internal("scorer", TEXT, "Whose outcome it is."),
        _internal("metrics", _METRIC_VALUES, "Each of the scorer's metrics."),
        _internal("from_judge", FLAG, "The scorer gave this outcome, not a skip rule."),
        # A conversation's scores stand under its first reply, with the conversation's content_hash.
        _internal("conversation_id", TEXT, "Set if that is what was scored."),
        _internal("conversation_key", TEXT, "Its key."),
        _internal("goal", TEXT, "What its user wanted."),
        _internal("wrong_turn_id", TEXT, "Where it went wrong."),
        _internal("evidence_hash", COUNT, "Of the turn's, with earlier turns'."),
        # A row holds while the turn has these hashes; a null one stands for any. A rubric's
        # record_hash is the turn's background_hash.
        _RECORD_HASH,
        _CONTENT_HASH,
        _BATCH,
        _derived(
            "of_earlier_reading",
            FLAG,
            "True if an upgrade or an erasure has changed the turn's text since it was "
            "judged. useful_contexts is then null.",
        ),
    ),
)

# Stored, it has a row for each reply, with or without a topic.
TURN_TOPICS = Table(
    "turn_topics",
    "turn that has a topic",
    (
        _TURN_ID,
        _TURN_KEY,
        Column("topic_id", COUNT, "Its topic, or the one that a person merged that into."),
        _APP,
        _DAY,
        Column("similarity", NUMBER, "How closely its question resembles the topic, up to 1."),
        Column(
            "is_follow_up",
            FLAG,
            "True if it was placed with the help of an earlier question in its conversation.",
        ),
        _internal("time", TIME, "That of the turn."),
        _internal("person", TEXT, "Its user's id, or else its conversation's key."),
        _internal("is_small_talk", FLAG, "It asks for nothing."),
        _internal("is_loose", FLAG, "It fits no topic well, and may found a new one."),
        _internal("embedding", pa.binary(), "Of its own question, if a model made one."),
        # A row holds while these three do.
        _CONTENT_HASH,
        _internal("position", COUNT, "Its place among its conversation's replies."),
        _internal("fit", COUNT, "The number of the app's fit that placed it."),
        _BATCH,
    ),
)

# Stored, it has a row for each reply, good or bad. No column holds logged text.
CAUSES = Table(
    "causes",
    "bad turn",
    (
        _TURN_ID,
        _TURN_KEY,
        Column("cause", TEXT, "retrieval, generation, tool, provider or unclear."),
        Column("problem", TEXT, "Why it is bad: failed, refused, ungrounded or rated_down."),
        Column("reason", TEXT, "A code for what shows the cause."),
        _APP,
        _DAY,
        _internal("is_graded", FLAG, "The judge gave it a score."),
        _internal("useful_sources", pa.list_(TEXT), "Null unless the judge ranked its contexts."),
        _internal("contradicted_sources", pa.list_(TEXT), "Those that a claim contradicts."),
        _internal("source", TEXT, "The name of the source or tool that shows the cause."),
        _internal("place", COUNT, "That of the context or call, from 0."),
        _internal("quote_start", COUNT, "Where the telling passage starts in the context."),
        _internal("quote_end", COUNT, "Where it ends."),
        # A row holds while these three and its problem do.
        _internal("turn_batch", COUNT, "The commit that wrote its row of extracted_turns."),
        _internal("score_batch", COUNT, "The one that wrote its score."),
        _internal("earlier_hash", COUNT, "Of the turns before a bad one in its session."),
        _BATCH,
    ),
)

DAILY_AGGREGATES = Table(
    "daily_aggregates",
    "day, app, surface, model, prompt version and judge version",
    (
        _DAY,
        _APP,
        _SURFACE,
        _MODEL,
        _PROMPT_VERSION,
        _JUDGE_VERSION,
        Column("turns", COUNT, "graded + skipped + errors + pending."),
        Column("graded", COUNT, "Turns with a score."),
        Column("skipped", COUNT, "Turns that are not judged, planning calls included."),
        Column("errors", COUNT, "Turns on which the judge failed."),
        Column("pending", COUNT, "Turns that wait for the judge."),
        Column("synthesis_turns", COUNT, "Turns that are not planning calls or incomplete traces."),
        *(column for name in FIRST_METRICS for column in _mean_columns(name)),
        Column("ungrounded_share", NUMBER, "Graded turns below ungrounded_floor / graded."),
        Column("parse_ok_rate", NUMBER, "Readable turns / synthesis turns."),
        Column("refusal_rate", NUMBER, "Refusals / synthesis turns."),
        Column("no_context_rate", NUMBER, "Readable turns with no context / synthesis turns."),
        Column(
            "answered_without_context_rate",
            NUMBER,
            "Turns that answered with no context / synthesis turns.",
        ),
        Column("failed_generation_rate", NUMBER, "Turns with a failure / synthesis turns."),
        Column("cost_usd", NUMBER, "Sum of the known costs, planning calls included."),
        Column("costed_turns", COUNT, "Turns whose cost is known."),
        Column("latency_p50_ms", NUMBER, "Median latency of synthesis turns."),
        Column("latency_p95_ms", NUMBER, "Their 95th percentile."),
        Column("last_turn_time", TIME, "The time of the latest turn."),
        Column("last_graded_time", TIME, "The time of the latest graded turn."),
        _internal("metrics", _METRIC_SUMS, "For each metric and version."),
        _BATCH,
    ),
)

WARNINGS = Table(
    "warnings",
    "day, rule and subject (the worst time that the rule fired that day)",
    (
        _DAY,
        Column("rule", TEXT, "The rule that fired."),
        Column("subject", TEXT, "What it fired for, such as app/surface."),
        Column("severity", TEXT, "warning or critical."),
        Column("metric", TEXT, "The figure that it read."),
        Column("value", NUMBER, "That figure's value."),
        Column("threshold", NUMBER, "The limit that the value crossed."),
        Column("detail", TEXT, "The figures, in a sentence."),
        _APP,
        _SURFACE,
        _JUDGE_VERSION,
        Column("window_end", TIME, "When the window ended."),
        Column("next_step", TEXT, "What to do about it."),
        Column("turn_ids", pa.list_(TEXT), "The ids of some example turns."),
        Column("evidence", TEXT, "The slice, the figures and the baseline's days, as JSON."),
        _internal("latest", TEXT, "The day's last firing, as JSON."),
        _BATCH,
    ),
)

CONTEXT_QUALITY = Table(
    "context_quality",
    "day, app, and corpus, planner and profile version",
    (
        _DAY,
        Column("app", TEXT, "The product that logged the turn; null for the recorder's samples."),
        Column("corpus_version", TEXT, "The version that the manifests give."),
        Column("planner_version", TEXT, "The version that the manifests give."),
        Column("profile_version", TEXT, "The version that the manifests give."),
        Column("samples", COUNT, "Usable manifests."),
        Column("labelled_samples", COUNT, "Those with expected sources."),
        Column("invalid_samples", COUNT, "Manifests that were left out."),
        Column("score", NUMBER, "context-quality-v1; 0 with no labelled sample."),
        Column("evidence_recall", NUMBER, "The share of the expected sources that were selected."),
        Column(
            "irrelevant_token_ratio",
            NUMBER,
            "The share of the content's tokens that are neither an expected source nor the "
            "current request.",
        ),
        Column(
            "provenance_coverage", NUMBER, "The share of the content's items that have a source."
        ),
        Column(
            "current_request_retention",
            NUMBER,
            "The share of the current request's items that were selected.",
        ),
        Column(
            "atomic_group_validity",
            NUMBER,
            "The share of groups that were wholly selected or wholly dropped.",
        ),
        Column(
            "overflow_rate",
            NUMBER,
            "The share of samples that overflowed or exceeded their budget.",
        ),
        Column("fallback_rate", NUMBER, "The share of samples marked as a fallback."),
        Column("planning_mean_ms", NUMBER, "Mean planning time."),
        Column("planning_p95_ms", NUMBER, "Its 95th percentile."),
        Column("counts", TEXT, "Numerators, denominators, kinds and reasons, as JSON."),
        _BATCH,
    ),
)

TABLES = (
    RAW_EVENTS,
    EXTRACTED_TURNS,
    CONTEXT_QUALITY,
    CONVERSATIONS,
    TURN_TOPICS,
    JUDGED_SCORES,
    CAUSES,
    DAILY_AGGREGATES,
    WARNINGS,
)
