"""Reads turns' questions, each follow-up with the question that it follows."""

from collections.abc import Iterable

import polars as pl

from quality_pipeline.insights.topics.asking import Kind, kind_of
from quality_pipeline.scoring.evidence import with_days_before
from quality_pipeline.warehouse.delta import StoredTable
from quality_pipeline.warehouse.project import Project

_LONGEST = 600  # characters of a question that are read
_END_OF_A_REPLY = 200
_EARLIER_TURNS = 12
_PLACE = ("turn_key", "day")


class Thread:
    """What a conversation is about so far."""

    def __init__(self) -> None:
        self.subject: str | None = None  # its latest question that stands alone
        self.last_reply = ""

    def hear(self, question: str | None) -> Kind | None:
        if not question or question.isspace():
            return None
        kind = kind_of(question, self.last_reply if self.subject else None)
        if kind == "question":
            self.subject = question
        return kind


def shortened(text: pl.Expr) -> pl.Expr:
    """A long message keeps both its ends, since what is asked may follow what is pasted."""
    ends = pl.concat_str(text.str.head(_LONGEST // 2), text.str.tail(_LONGEST // 2), separator=" ")
    return pl.when(text.str.len_chars() > _LONGEST).then(ends).otherwise(text)


def with_questions(
    project: Project,
    turns: StoredTable,
    rows: pl.DataFrame,
    *more: str | pl.Expr,
    purpose: str = "grouping",
) -> pl.DataFrame:
    """The rows whose turns are stored, with `question` and these other columns."""
    found = (
        turns.scan({*rows["day"].unique()})
        .filter(pl.col("turn_key").is_in(rows["turn_key"].implode()))
        .select("turn_key", shortened(pl.col("question")).alias("question"), *more)
        .collect(engine="streaming")
    )
    read = rows.join(found, "turn_key", maintain_order="left")
    project.record_access("topics", purpose, read.select("app", "turn_id").iter_rows())
    return read


def read_questions(
    project: Project, turns: StoredTable, conversations: StoredTable, replies: pl.DataFrame
) -> pl.DataFrame:
    """Adds `question`, its `kind` and, for a follow-up, the `earlier` question.

    That comes from the turn's own history, or else from the stored turns of its conversation.
    """
    message = pl.element().struct
    history = pl.col("history").list.tail(2 * _EARLIER_TURNS)
    history = history.list.eval(
        message.with_fields(shortened(pl.field("content")).alias("content"))
    )
    reply = pl.col("answer").str.tail(_END_OF_A_REPLY).fill_null("")
    before = _turns_before(conversations, replies)
    rows = pl.concat([replies, before], how="diagonal").sort("conversation_key", "position")
    rows = with_questions(project, turns, rows, history, reply)
    kinds, earlier = [], []
    thread, last_key = Thread(), None
    for key, question, messages, answer in rows.select(
        "conversation_key", "question", "history", "answer"
    ).iter_rows():
        if key is None or key != last_key:
            thread, last_key = _after(messages or ()), key
        kinds.append(kind := thread.hear(question))
        earlier.append(thread.subject if kind == "follow_up" else None)
        thread.last_reply = answer
    return (
        rows.drop("history", "answer")
        .with_columns(
            kind=pl.Series(kinds, dtype=pl.String), earlier=pl.Series(earlier, dtype=pl.String)
        )
        .join(before, "turn_key", "anti")
    )


def _after(messages: Iterable[dict[str, str]]) -> Thread:
    thread = Thread()
    for message in messages:
        if message["role"] == "user":
            thread.hear(message["content"])
        elif message["role"] == "assistant":
            thread.last_reply = (message["content"] or "")[-_END_OF_A_REPLY:]
    return thread


def _turns_before(conversations: StoredTable, replies: pl.DataFrame) -> pl.DataFrame:
    """The other replies that lead up to these, on their days and the day before each."""
    later = replies.filter(pl.col("position") > 1)
    days = with_days_before(later["day"].unique().to_list())
    spans = later.group_by("conversation_key").agg(
        first=pl.min("position"), last=pl.max("position")
    )
    return (
        conversations.scan(days)
        .select(*_PLACE, "app", "turn_id", "conversation_key", "position")
        .join(spans.lazy(), "conversation_key")
        .filter(pl.col("position").is_between(pl.col("first") - _EARLIER_TURNS, "last"))
        .drop("first", "last")
        .join(replies.lazy(), "turn_key", "anti")
        .collect()
    )
