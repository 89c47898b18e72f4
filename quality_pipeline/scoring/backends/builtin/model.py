"""The fitted part of the judge. scripts/fit_builtin_judge.py writes its weights."""

from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from math import exp, log
from operator import mul

import msgspec

from quality_pipeline.scoring.backends.builtin.comparison import Features


class Weights(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    claim_bias: float
    claim: dict[str, float]  # in the order of Features
    unsupported_above: float  # the doubt at which a claim fails
    risk_bias: float
    risk: list[float]  # for each of `turn_features`
    common_terms: str  # everyday English stems, which a paraphrase brings in freely

    def doubt(self, features: Features) -> float:
        """The log-odds that a claim is unsupported."""
        return self.claim_bias + float(sum(map(mul, self.claim.values(), features)))

    def turn_risk(self, doubts: Sequence[float]) -> float:
        return _sigmoid(self.risk_bias + sum(map(mul, self.risk, turn_features(doubts))))


def turn_features(doubts: Sequence[float]) -> tuple[float, float]:
    """The worst claim's doubt, and the log of the expected number of unsupported claims."""
    return max(doubts), log(sum(map(_sigmoid, doubts)))


def _sigmoid(log_odds: float) -> float:
    return 1 / (1 + exp(-max(log_odds, -30.0)))


@cache
def shipped_weights() -> Weights:
    return msgspec.json.decode(
        files(__package__).joinpath("weights.json").read_bytes(), type=Weights
    )
