"""For a topic that moved, like questions as each side answered them."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from quality_pipeline.insights.topics.words import word_vectors
from quality_pipeline.records import Json
from quality_pipeline.warehouse.query import Queries

_CANDIDATES = 30  # of each side


def side_by_side(
    queries: Queries, moved: Sequence[tuple[Json, pl.DataFrame]], size: int
) -> list[list[Json]]:
    """Takes each topic with its metric's rows. A pair has `a` and `b`, which differ as it does."""
    chosen = [[_candidates(rows, topic, is_b) for is_b in (False, True)] for topic, rows in moved]
    keys = " ".join(key for sides in chosen for side in sides for key in side["turn_key"])
    texts = queries.frame("reports/exchanges", turn_keys=keys)
    return [
        _pairs(topic, *(s.join(texts, "turn_key", maintain_order="left") for s in sides), size=size)
        for (topic, _), sides in zip(moved, chosen, strict=True)
    ]


def _candidates(rows: pl.DataFrame, topic: Json, is_b: bool) -> pl.DataFrame:
    """The highest values of the higher side, or the lowest of the lower."""
    own = rows.filter(topic_id=topic["topic_id"], is_b=is_b)
    is_higher = is_b == (topic["difference"] > 0)
    order = own.sort("value", "similarity", "turn_key", descending=[is_higher, True, False])
    return order.head(_CANDIDATES).select("turn_key", "turn_id", "app", "value")


def _pairs(topic: Json, of_a: pl.DataFrame, of_b: pl.DataFrame, *, size: int) -> list[Json]:
    if of_a.is_empty() or of_b.is_empty():
        return []
    vectors = word_vectors([*of_a["question"], *of_b["question"]])
    likeness = vectors[: of_a.height] @ vectors[of_a.height :].T
    gaps = np.sign(topic["difference"]) * (of_b["value"].to_numpy() - of_a[["value"]].to_numpy())
    merit = np.where((gaps > 0) & (gaps >= gaps.max() / 2), likeness, -np.inf)
    pairs: list[Json] = []
    while len(pairs) < size and np.isfinite(merit.max()):
        places = np.unravel_index(merit.argmax(), merit.shape)
        a, b = (
            s.drop("turn_key").row(int(at), named=True)
            for s, at in zip((of_a, of_b), places, strict=True)
        )
        pairs.append({"a": a, "b": b})
        merit[(of_a["question"] == a["question"]).to_numpy(), :] = -np.inf
        merit[:, (of_b["question"] == b["question"]).to_numpy()] = -np.inf
    return pairs
