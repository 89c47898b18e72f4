"""The judge's version: a hash of everything that can change a judgement."""

import hashlib

import msgspec
import Stemmer

from quality_pipeline.scoring.backends.builtin.model import Weights, shipped_weights

# Stands for what the code and word lists do. Any new text will serve when a verdict changes; a test
# of recorded verdicts fails until it has one.
BEHAVIOUR = "all evidence, tables and sums"


def judge_version(context_fields: tuple[str, ...], weights: Weights | None = None) -> str:
    weights = weights or shipped_weights()
    identity = msgspec.json.encode([BEHAVIOUR, Stemmer.version(), context_fields, weights])
    return f"builtin-{hashlib.sha256(identity).hexdigest()[:8]}"
