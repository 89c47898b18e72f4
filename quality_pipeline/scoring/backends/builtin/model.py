"""The fitted part of the judge. scripts/fit_builtin_judge.py writes its weights."""

from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from math import exp, log
from operator import mul

import msgspec


class Weights(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    claim_bias: float
    claim: dict[str, float]  # in the order of Features
    unsupported_above: float  # the doubt at which a claim fails
    risk_bias: float
    risk: float  # for `turn_doubt`
    common_terms: str  # everyday English stems, which a paraphrase brings in freely

    def doubt(self, features: Sequence[float]) -> float:
        """The log-odds that a claim is unsupported."""
        return self.claim_bias + float(sum(map(mul, self.claim.values(), features)))

    def turn_risk(self, doubts: Sequence[float]) -> float:
        return _sigmoid(self.risk_bias + self.risk * turn_doubt(doubts))


def turn_doubt(doubts: Sequence[float]) -> float:
    """Half the worst claim's; the rest is the share and the number of doubtful claims.

    In chat the share tells most, and in long answers from documents the number.
    """
    share = min(claim_risk(doubts), 1 - 1e-9)
    return max(doubts) / 2 + log(share * share * len(doubts) / (1 - share)) / 4


def claim_risk(doubts: Sequence[float]) -> float:
    return sum(map(_sigmoid, doubts)) / len(doubts)


def _sigmoid(log_odds: float) -> float:
    return 1 / (1 + exp(30.0 if log_odds < -30.0 else -log_odds))


@cache
def shipped_weights(package: str = __package__) -> Weights:
    """Those in a judge's package; by default the built-in judge's."""
    return msgspec.json.decode(files(package).joinpath("weights.json").read_bytes(), type=Weights)
