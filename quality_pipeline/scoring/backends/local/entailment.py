"""Runs the entailment model. Only this module and `graph.py` need the extra `[local]` to load."""

import json
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file
from tokenizers import Tokenizer, Truncation

from quality_pipeline.process_pool import usable_cores
from quality_pipeline.scoring.backends.local.graph import (
    WORDS,
    Array,
    Graph,
    check_config,
    inputs_for,
)
from quality_pipeline.scoring.backends.local.premises import Pair
from quality_pipeline.scoring.backends.local.runtime import open_session

LABELS = ("entailment", "contradiction", "neutral")

_MOST_TOKENS = 384
_TOKENS_A_BATCH = 384  # more no longer fit in a core's cache


class EntailmentModel:
    def __init__(self, folder: Path, *, int8: bool = True) -> None:
        self._config = json.loads((folder / "config.json").read_bytes())
        check_config(self._config)
        places = {name.lower(): int(at) for at, name in self._config.get("id2label", {}).items()}
        if places.keys() != {*LABELS}:
            raise ValueError(f"its labels are not {', '.join(LABELS)}")
        self._order = [places[label] for label in LABELS]
        tokenizer = Tokenizer.from_file(folder / "tokenizer.json")
        tokenizer.padding, tokenizer.truncation = None, Truncation(max_length=_MOST_TOKENS)
        self._tokenizer = tokenizer.compile()
        stored = load_file(folder / "model.safetensors")
        weights = {name: values.astype(np.float32, copy=False) for name, values in stored.items()}
        self._words = weights[WORDS]
        graph = Graph(weights, self._config, int8=int8).serialised()
        self._session = open_session(graph, disabled_optimizers=["SkipLayerNormFusion"])

    def logits(
        self, pairs: Sequence[Pair], on_done: Callable[[int], None] = lambda _: None
    ) -> Array:
        """A row for each pair, in the order of `LABELS`."""
        # A text that spells "[SEP]" must not end the premise.
        tokens = [self._tokenizer.encode(pair, encode_special_tokens=True).ids for pair in pairs]
        by_length = defaultdict(list)
        for place, ids in enumerate(tokens):
            by_length[len(ids)].append(place)
        batches = [
            places[start : start + size]
            for length, places in sorted(by_length.items(), reverse=True)
            for size in [_TOKENS_A_BATCH // length]
            for start in range(0, len(places), size)
        ]
        found = np.zeros((len(pairs), len(LABELS)))
        pool = ThreadPoolExecutor(usable_cores())
        try:
            results = pool.map(self._run, ([tokens[at] for at in places] for places in batches))
            for places, result in zip(batches, results, strict=True):
                found[places] = result
                on_done(len(places))
        finally:
            pool.shutdown(cancel_futures=True)  # so that Ctrl-C does not wait for the rest
        return found

    def _run(self, tokens: list[list[int]]) -> Array:
        given = inputs_for(len(tokens[0]), self._config) | {"words": self._words[tokens]}
        result: Array = self._session.run(None, given)[0]
        return result[:, 0, self._order]


@cache
def loaded_model(folder: Path) -> EntailmentModel:
    """Once in each process."""
    return EntailmentModel(folder)
