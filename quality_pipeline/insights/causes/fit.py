"""How well a turn's contexts fit its question, by their words."""

from collections.abc import Sequence
from typing import NamedTuple

from quality_pipeline.records import Exchange
from quality_pipeline.scoring.backends.builtin import relevance
from quality_pipeline.scoring.backends.builtin.reading import read_turn


class Fit(NamedTuple):
    place: int  # of the context that fits best
    quote: str  # its passage that does
    share: float
    is_asked: bool


def fit_of(exchange: Exchange, context_fields: Sequence[str], among: Sequence[int]) -> Fit:
    reading = read_turn(exchange, [], context_fields, frozenset())
    asked, earlier = relevance.key_words(reading)
    shares = relevance.question_shares(reading)
    place = max(among, key=shares.__getitem__)
    passages = reading.passages.sources[place].passages
    best = max(passages, key=lambda p: (len(p.terms & asked), len(p.terms & earlier)), default=None)
    return Fit(place, best.quote if best else "", shares[place], bool(asked or earlier))
