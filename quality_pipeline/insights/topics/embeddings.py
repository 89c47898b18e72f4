"""Runs a sentence embedding model. It needs the extra `[local]`."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer, Truncation

from quality_pipeline.insights.topics.words import Vectors, unit
from quality_pipeline.process_pool import usable_cores
from quality_pipeline.scoring.backends.local.runtime import open_session

_MOST_TOKENS = 128


class EmbeddingModel:
    def __init__(self, tokenizer_file: Path, graph: Path) -> None:
        tokenizer = Tokenizer.from_file(tokenizer_file)
        tokenizer.padding, tokenizer.truncation = None, Truncation(max_length=_MOST_TOKENS)
        self._tokenizer, self._session = tokenizer.compile(), open_session(graph)
        self._inputs = [given.name for given in self._session.get_inputs()]
        self._embed("So that a model of another kind fails at once.")

    def embed(self, texts: Sequence[str]) -> Vectors:
        """A unit row for each text."""
        pool = ThreadPoolExecutor(usable_cores())
        try:
            return unit(np.array([*pool.map(self._embed, texts)], np.float32))
        finally:
            pool.shutdown(cancel_futures=True)  # so that Ctrl-C does not wait for the rest

    def _embed(self, text: str) -> Vectors:
        """One at a time, since a quantised model's result depends on the rest of its batch."""
        ids = np.array([self._tokenizer.encode(text).ids], np.int64)
        given = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        (of_tokens,) = self._session.run(None, {name: given[name] for name in self._inputs})[0]
        if of_tokens.ndim != 2:
            raise ValueError("it gives no vector for each token")
        mean: Vectors = of_tokens.mean(axis=0)
        return mean


@cache
def loaded_model(tokenizer_file: Path, graph: Path) -> EmbeddingModel:
    """Once in each process."""
    return EmbeddingModel(tokenizer_file, graph)
