"""Which topics lack a document, and the questions that it should answer."""

from collections.abc import Collection, Mapping

import polars as pl

from quality_pipeline.insights.gaps import Gap, judge_gap, sample_of
from quality_pipeline.records import Json
from quality_pipeline.reports.narrowing import WORDING
from quality_pipeline.reports.replies import Replies

_LISTED, _MOST_READ = 20, 5_000


def find_gaps(
    replies: Replies, topics: Mapping[int, pl.DataFrame], standing_out: Collection[int]
) -> dict[int, Gap]:
    """For each of these topics, given with its turns."""
    samples = [sample_of(turns, stands_out=key in standing_out) for key, turns in topics.items()]
    return dict(zip(topics, map(judge_gap, replies.with_questions(samples)), strict=True))


def unanswered_questions(replies: Replies, turns: pl.DataFrame, gap: Gap) -> list[Json]:
    """What retrieval failed in a topic, however it was typed, the most often asked first."""
    places = {key: place for place, key in enumerate(gap.unanswered)}
    place = pl.col("turn_key").replace_strict(places, default=len(places), return_dtype=pl.Int64)
    failed = turns.filter(cause="retrieval").sort(place, "is_follow_up", "turn_key")
    (read,) = replies.with_questions([failed.head(_MOST_READ)])
    asked = (
        read.drop_nulls("question")
        .group_by(WORDING.alias("wording"), maintain_order=True)
        .agg(pl.first("turn_id", "app", "question"), turns=pl.len())
    )
    listed = asked.sort("turns", descending=True, maintain_order=True).head(_LISTED)
    return replies.quote(listed, ["turns"])
