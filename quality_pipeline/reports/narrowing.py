"""The replies behind a figure of a topic or a source, chosen as the reports count them.

The links on those pages pass the choice to `/turns` as `placement`, `source_was` and `asked_as`.
"""

from typing import Literal

import polars as pl

from quality_pipeline.insights.sources import IS_ANSWER, retrieved
from quality_pipeline.warehouse.query import Queries

Placement = Literal["any", "placed", "small_talk", "unplaced", "pending"]
SourceRole = Literal["retrieved", "ranked", "useful", "contradicted", "in_an_answer"]

_LONGEST_QUESTION = 300
# A question, however it was typed.
WORDING = (
    pl.col("question").str.to_lowercase().str.replace_all(r"[^\pL\pM\pN]+", " ").str.strip_chars()
)


def has_placement(placement: Placement) -> pl.Expr:
    """Over `Replies.turns`, as is `has_role`."""
    is_placed, is_pending = pl.col("topic_id").is_not_null(), pl.col("is_pending")
    is_small_talk = pl.col("is_small_talk").fill_null(False) & ~is_placed
    return {
        "any": pl.lit(True),
        "placed": is_placed,
        "small_talk": is_small_talk,
        "unplaced": ~(is_placed | is_small_talk | is_pending),
        "pending": is_pending,
    }[placement]


def has_role(source: str, role: SourceRole) -> pl.Expr:
    roles = {
        "retrieved": pl.lit(True),
        "ranked": pl.col("useful_sources").is_not_null(),
        "useful": pl.col("useful_sources").list.contains(pl.lit(source)),
        "contradicted": pl.col("contradicted_sources").list.contains(pl.lit(source)),
        "in_an_answer": IS_ANSWER,
    }
    return retrieved(source) & roles[role]


def asked_alike(queries: Queries, replies: pl.DataFrame, turn_id: str) -> pl.DataFrame:
    """Those whose question has the wording of this one among them."""
    read = questions_of(queries, replies)
    worded = replies.join(read.select("turn_key", wording=WORDING), "turn_key")
    return worded.join(worded.filter(turn_id=turn_id), "wording", "semi")


def questions_of(queries: Queries, turns: pl.DataFrame) -> pl.DataFrame:
    """The `turn_key` and `question`, cut short, of those turns that still have one."""
    question = pl.col("question")
    wanted = pl.col("turn_key").is_in(turns["turn_key"].implode()), question != ""
    days = queries.columns_by_day(("turn_key", "question"), {*turns["day"].unique()})
    is_long = question.str.len_chars() > _LONGEST_QUESTION
    cut = pl.when(is_long).then(question.str.head(_LONGEST_QUESTION - 1) + "…").otherwise(question)
    return pl.concat(rows.filter(wanted) for rows in days).select("turn_key", question=cut)
