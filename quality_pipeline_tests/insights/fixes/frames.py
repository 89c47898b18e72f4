"""Replies as the reports read them, made in memory."""

from datetime import date
from hashlib import sha256

import polars as pl

from quality_pipeline.insights.excess import VOICE

_NAMES = pl.List(pl.String)
_TYPES = {"topic_id": pl.Int64, "cause": pl.String, "problem": pl.String, "question": pl.String}
_TYPES |= dict.fromkeys(("sources", "useful_sources", "contradicted_sources"), _NAMES)


def some(count, topic_id=None, cause=None, **fields):
    return [{"topic_id": topic_id, "cause": cause} | fields] * count


def background(topics=20, turns=50, bad=2, **fields):
    """Topics from 100 on, which all fare alike."""
    return [
        row
        for topic in range(100, 100 + topics)
        for row in some(turns - bad, topic, **fields) + some(bad, topic, "generation", **fields)
    ]


def frame(rows):
    filled = [
        {
            "turn_key": sha256(str(number).encode()).hexdigest(),
            "app": "shop",
            "day": date(2026, 3, 2),
            "conversation": -1 - number,
            "person": -1 - number,
            "problem": row["cause"] and "ungrounded",
            "is_bad": row["cause"] is not None,
            "asks_back": False,
            "is_follow_up": False,
            "is_small_talk": False,
            "similarity": 0.5,
            "question": None,
            "sources": [],
            "useful_sources": None,
            "contradicted_sources": [],
        }
        | row
        for number, row in enumerate(rows)
    ]
    return pl.DataFrame(filled, schema_overrides=_TYPES).with_columns(voice=VOICE)
