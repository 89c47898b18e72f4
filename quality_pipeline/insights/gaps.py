"""Whether a topic lacks a document, or retrieval misses one that exists.

A topic holds more than one subject, so its own share of failures says little. Each question that
retrieval failed is judged by how the questions most like it fared.
"""

from typing import NamedTuple

import numpy as np
import polars as pl

from quality_pipeline.insights.topics.words import word_vectors

SAMPLE = 300  # turns of a topic
_FEWEST_FAILED, _FEWEST_PEOPLE = 5, 3
_LARGE_PART = 0.25  # of the topic's turns
_NEIGHBOURS = 3
_ALMOST_NEVER = 0.2

_FAILED = pl.col("cause").eq_missing("retrieval")
_FOUND = pl.col("cause").eq_missing("generation") | ~(pl.col("is_bad") | pl.col("asks_back"))


class Gap(NamedTuple):
    is_gap: bool = False
    answered_by: str | None = None  # the document that like questions find
    unanswered: tuple[str, ...] = ()  # keys of the failed turns, the most clearly unanswered first


def sample_of(turns: pl.DataFrame, *, stands_out: bool) -> pl.DataFrame:
    """Those of a topic's turns to judge it by. None if retrieval fails too seldom to ask why."""
    telling = turns.filter(_FAILED | _FOUND)
    failed = telling.filter(_FAILED).height
    if failed < _FEWEST_FAILED or not (stands_out or failed >= _LARGE_PART * telling.height):
        return telling.clear()
    return telling.bottom_k(SAMPLE, by="turn_key").sort("turn_key")  # a key is a hash


def judge_gap(sample: pl.DataFrame) -> Gap:
    """The sample has a `question` for each turn, which is null once its text has expired."""
    failed = sample.filter(_FAILED)
    if failed.is_empty():
        return Gap()
    share = failed.height / sample.height
    is_widely_met = share >= _LARGE_PART and failed["person"].n_unique() >= _FEWEST_PEOPLE
    readable = sample.drop_nulls("question")
    if readable.filter(_FAILED).height < _FEWEST_FAILED:
        if 1 - share <= _ALMOST_NEVER:
            return Gap(is_widely_met, None, (*failed["turn_key"],))
        return Gap(False, _most_useful(sample.with_columns(weight=1)), (*failed["turn_key"],))
    has_failed = readable.select(_FAILED).to_series().to_numpy()
    weights = _neighbours(readable, has_failed)
    found = weights @ ~has_failed
    asked = readable.filter(_FAILED).with_columns(found=found)
    keys = asked.sort("is_follow_up", "found", -pl.col("similarity"), "turn_key")["turn_key"]
    if found.mean() <= _ALMOST_NEVER:
        return Gap(is_widely_met, None, (*keys,))
    return Gap(False, _most_useful(readable.with_columns(weight=weights.sum(axis=0))), (*keys,))


def _neighbours(turns: pl.DataFrame, has_failed: np.ndarray) -> np.ndarray:
    """For each failed turn, weights over all the turns that pick its nearest, and sum to 1."""
    vectors = word_vectors(turns["question"].to_list())
    alike = vectors[has_failed] @ vectors.T
    conversation = turns["conversation"].to_numpy()
    # Someone who asks again and fails again is no second witness.
    is_other = conversation[has_failed, None] != conversation
    alike[~is_other] = -2
    farthest = np.sort(alike, axis=1)[:, -_NEIGHBOURS, None]
    # All that tie count, or the same few would speak for every copy of a question.
    is_near = is_other & (alike >= farthest - 1e-4)
    weights: np.ndarray = is_near / np.maximum(is_near.sum(axis=1, keepdims=True), 1)
    return weights


def _most_useful(turns: pl.DataFrame) -> str | None:
    found = turns.filter(_FOUND, pl.col("weight") > 0)
    documents = pl.col("useful_sources").list.set_intersection("sources")
    useful = found.select("weight", source=documents).explode("source").drop_nulls()
    totals = useful.group_by("source").agg(pl.sum("weight"))
    return next(iter(totals.sort("weight", "source", descending=[True, False])["source"]), None)
