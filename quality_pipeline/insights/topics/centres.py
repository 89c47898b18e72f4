"""The middle of each of an app's topics, by which a question is placed without its history."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from quality_pipeline.insights.topics.clusters import Labels, centres_of
from quality_pipeline.insights.topics.spaces import Space
from quality_pipeline.insights.topics.words import Vectors, unit

NO_TOPIC = 0
_AT_ONCE = 4_000
_FOLLOW_UP_WEIGHT = 0.7  # beside the question that it follows
_PLAINLY_ITS_OWN = 0.1  # beyond a firm fit, "And my password?" changes the subject


@dataclass(frozen=True)
class Centres:
    weights: Vectors  # of the dimensions
    ids: Labels
    vectors: Vectors
    typical: Vectors  # how like its centre a topic's questions are, on average

    @classmethod
    def of(cls, vectors: Vectors, ids: Labels, weights: Vectors) -> Self:
        """From weighted vectors, each with its topic."""
        vectors, ids = vectors[ids != NO_TOPIC], ids[ids != NO_TOPIC]
        known, labels = np.unique(ids, return_inverse=True)
        centres = centres_of(vectors, labels)
        likeness = np.einsum("ij,ij->i", vectors, centres[labels])
        typical = np.bincount(labels, likeness) / np.bincount(labels)
        # Rounded as they are stored, so that a later run places a question as this one does.
        rounded = centres.astype(np.float16).astype(np.float32)
        return cls(weights, known, rounded, typical.astype(np.float32))

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self:
        arrays = dict(np.load(io.BytesIO(stored)))
        return cls(**arrays | {"vectors": arrays["vectors"].astype(np.float32)})

    def to_bytes(self) -> bytes:
        stored, vectors = io.BytesIO(), self.vectors.astype(np.float16)
        np.savez(stored, weights=self.weights, ids=self.ids, vectors=vectors, typical=self.typical)
        return stored.getvalue()

    def only(self, ids: Labels) -> "Centres":
        kept = np.isin(self.ids, ids)
        return Centres(self.weights, self.ids[kept], self.vectors[kept], self.typical[kept])

    def beside(self, other: "Centres") -> "Centres":
        return Centres(
            self.weights,
            np.concatenate([self.ids, other.ids]),
            np.concatenate([self.vectors, other.vectors]),
            np.concatenate([self.typical, other.typical]),
        )

    def read(self, space: Space, texts: Sequence[str]) -> Vectors:
        return unit(space.vectors(texts) * self.weights)

    def nearest(
        self, space: Space, texts: Sequence[str], earlier: Sequence[str] = ()
    ) -> tuple[Labels, Vectors]:
        """Each text's topic, if it is like enough, and the cosine. Follow-ups have `earlier`."""
        ids, cosines = np.full(len(texts), NO_TOPIC), np.zeros(len(texts), np.float32)
        for start in range(0, len(texts) if len(self.ids) else 0, _AT_ONCE):
            part = slice(start, start + _AT_ONCE)
            found = self.read(space, texts[part]) @ self.vectors.T
            if earlier:
                followed = self.read(space, earlier[part]) @ self.vectors.T
                best = (followed + _FOLLOW_UP_WEIGHT * found).argmax(axis=1)
                is_plain = found.max(axis=1) >= space.limits.firm + _PLAINLY_ITS_OWN
                best = np.where(is_plain, found.argmax(axis=1), best)
                found = np.where(is_plain[:, None], found, followed)
            else:
                best = found.argmax(axis=1)
            ids[part], cosines[part] = self.ids[best], found[np.arange(len(best)), best]
        return np.where(cosines >= space.limits.placed, ids, NO_TOPIC), cosines
