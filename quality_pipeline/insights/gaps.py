"""Whether a topic lacks a document, or retrieval misses one that exists.

A topic holds more than one subject, so its own share of failures is not enough. Each question
that retrieval failed is judged by how the questions most like it fared.
"""

from typing import NamedTuple

import numpy as np
import polars as pl

from quality_pipeline.insights.topics.words import word_vectors

SAMPLE = 300  # turns of a topic
_FEWEST_FAILED, _FEWEST_PEOPLE = 5, 3
_LARGE_PART = 0.25  # of the topic's turns
_NEIGHBOURS = 5
_ALMOST_NEVER = 0.2

_FAILED = pl.col("cause").eq_missing("retrieval")
_FOUND = pl.col("cause").eq_missing("generation") | ~(pl.col("is_bad") | pl.col("asks_back"))
_DECLINED = pl.col("cause").eq_missing("unclear") & pl.col("problem").eq_missing("refused")


class Gap(NamedTuple):
    is_gap: bool = False
    answered_by: str | None = None  # the document that like questions find
    unanswered: tuple[str, ...] = ()  # keys of the failed turns, the most clearly unanswered first


def sample_of(turns: pl.DataFrame, *, stands_out: bool) -> pl.DataFrame:
    """Those of a topic's turns to judge it by. Empty if retrieval fails too seldom to ask why."""
    telling = turns.filter(_FAILED | _FOUND | _DECLINED)
    failed = telling.filter(_FAILED).height
    if failed < _FEWEST_FAILED or not (stands_out or failed >= _LARGE_PART * telling.height):
        return telling.clear()
    return telling.bottom_k(SAMPLE, by="turn_key").sort("turn_key")  # a key is a hash


def judge_gap(sample: pl.DataFrame) -> Gap:
    """The sample has a `question` for each turn, which is null once its text has expired."""
    failed, readable = sample.filter(_FAILED), sample.drop_nulls("question")
    if failed.is_empty():
        return Gap()
    if readable.filter(_FAILED).height < _FEWEST_FAILED:
        witnesses, asked = sample.with_columns(weight=1), failed
    else:
        weights = _neighbours(readable)
        witnesses = readable.with_columns(weight=weights.sum(axis=0))
        # The more like questions failed with it, the more a question stands for the gap.
        company = weights @ readable.select(_FAILED).to_series().to_numpy()
        asked = readable.filter(_FAILED).with_columns(company=company)
        asked = asked.sort("is_follow_up", -pl.col("company"), "turn_key")
    keys = (*asked["turn_key"],)
    found = witnesses.filter(_FOUND, pl.col("weight") > 0)
    if sum(found["weight"]) > _ALMOST_NEVER * sum(witnesses["weight"]):
        return Gap(False, _most_useful(found, failed), keys)
    is_large = failed.height >= _LARGE_PART * sample.height
    # If much of the topic is answered, it would be false to say that no document answers it.
    is_answered = sample.filter(_FOUND).height >= sample.height / 2
    is_shared = failed["voice"].n_unique() >= _FEWEST_PEOPLE
    return Gap(is_large and is_shared and not is_answered, None, keys)


def _neighbours(turns: pl.DataFrame) -> np.ndarray:
    """For each failed turn, a weight for every turn: zero but for its nearest."""
    has_failed = turns.select(_FAILED).to_series().to_numpy()
    vectors = word_vectors(turns["question"].to_list())
    conversation = turns["conversation"].to_numpy()
    # Someone who asks again and fails again is no second witness.
    is_other = conversation[has_failed, None] != conversation
    alike = (vectors[has_failed] @ vectors.T).clip(0.01) * is_other
    last = np.sort(alike, axis=1)[:, -_NEIGHBOURS, None]
    # Those that tie share the last places, or the same few would speak for every copy.
    is_nearer, is_tied = alike > last + 1e-4, abs(alike - last) <= 1e-4
    left = (_NEIGHBOURS - is_nearer.sum(axis=1)) / is_tied.sum(axis=1)
    # The nearest may still be about something else, and then it counts for little.
    weights: np.ndarray = (is_nearer + is_tied * left[:, None]) * alike**3
    return weights


def _most_useful(found: pl.DataFrame, failed: pl.DataFrame) -> str | None:
    documents = pl.col("useful_sources").list.set_intersection("sources")
    if found["useful_sources"].is_null().all():
        # With no judge's word, it is what these turns retrieved and the failed ones did not.
        missed = pl.lit(failed["sources"].explode().drop_nulls().unique().implode())
        documents = pl.col("sources").list.set_difference(missed)
    useful = found.select("weight", source=documents).explode("source").drop_nulls()
    totals = useful.group_by("source").agg(pl.sum("weight"))
    return next(iter(totals.sort("weight", "source", descending=[True, False])["source"]), None)
