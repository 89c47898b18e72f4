"""The two ways in which a question becomes a vector."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from quality_pipeline.insights.topics.clusters import Limits
from quality_pipeline.insights.topics.words import Vectors, piece_vectors, rarity
from quality_pipeline.progress import Progress
from quality_pipeline.scoring.backends.local.model_files import ModelFiles, open_files
from quality_pipeline.warehouse.project import Project

if TYPE_CHECKING:
    from quality_pipeline.insights.topics.embeddings import EmbeddingModel

_FILES = ModelFiles("[topics] local_model", ("tokenizer.json", "onnx/model_quantized.onnx"))


class Space:
    """Words. A subclass has embeddings."""

    limits = Limits(groups=2.8, apart=0.12, alike=0.42, placed=0.25, firm=0.62, gain=0.08)

    def vectors(self, texts: Sequence[str]) -> Vectors:
        return piece_vectors(texts)

    def weights(self, vectors: Vectors) -> Vectors:
        """What each dimension counts for, among such questions."""
        return rarity(vectors)

    def saved(self, text: str) -> bytes | None:
        """Its vector, if that is dear enough to store."""
        return None

    def remember(self, saved: Iterable[tuple[str, bytes]]) -> None:
        """Takes back what `saved` gave."""


class EmbeddingSpace(Space):
    limits = Limits(groups=2.4, apart=0.3, alike=0.71, placed=0.42, firm=0.8, gain=0.07)

    def __init__(self, project: Project, progress: Progress) -> None:
        self._project, self._progress = project, progress
        self._known: dict[str, bytes] = {}

    def vectors(self, texts: Sequence[str]) -> Vectors:
        if missing := [*{text for text in texts if text not in self._known}]:
            made = self._model.embed(missing).astype("<f2")
            self._known.update(zip(missing, map(np.ndarray.tobytes, made), strict=True))
        joined = np.frombuffer(b"".join(self._known[text] for text in texts), "<f2")
        return joined.reshape(len(texts), -1).astype(np.float32)

    def weights(self, vectors: Vectors) -> Vectors:
        return np.ones(vectors.shape[1], np.float32)

    def saved(self, text: str) -> bytes | None:
        return self._known.get(text)

    def remember(self, saved: Iterable[tuple[str, bytes]]) -> None:
        self._known.update(saved)

    @cached_property
    def _model(self) -> "EmbeddingModel":
        def load(folder: Path) -> "EmbeddingModel":
            from quality_pipeline.insights.topics.embeddings import loaded_model

            return loaded_model(*(folder / name for name in _FILES.names))

        name = self._project.settings.topics.local_model
        return open_files(_FILES, name, self._project.directory, self._progress, load)


def space_of(project: Project, progress: Progress) -> Space:
    is_local = project.settings.topics.provider == "local"
    return EmbeddingSpace(project, progress) if is_local else Space()
