"""How much of a question its contexts and its answer speak of, by their words."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from quality_pipeline.records import Exchange
from quality_pipeline.scoring.backends.builtin import BuiltinJudge, relevance
from quality_pipeline.scoring.backends.builtin.other_language import is_in_other_language
from quality_pipeline.scoring.backends.builtin.sources import Passage, Source
from quality_pipeline.scoring.backends.builtin.terms import MARKS, vocabulary_for

_COMMON_WEIGHT = 0.4  # of an everyday word, which any text may have, against 1 for another
_MOST_WEIGHT = 5  # a long question is mostly background, which no context repeats
_EARLIER_WEIGHT = 0.5
_FEWEST_IN_PROSE = 12  # key words; a tool's result with fewer is a figure or a notice
_VAGUE = frozenset(
    vocabulary_for("english").terms("something anything someone anyone else more again elaborate")
)


class Fit:
    """Each share is of the question's key words, with some more for the user's earlier ones."""

    def __init__(self, exchange: Exchange, judge: BuiltinJudge) -> None:
        self._exchange, self._common = exchange, judge.common_terms
        reading = judge.read(exchange, claims=[])
        self.asked, self._earlier = (words - _VAGUE for words in relevance.key_words(reading))
        self.names_something = bool(self.asked or self._earlier)
        self.answer_words = {*reading.passages.vocabulary.terms(exchange.answer)} - MARKS
        self._sources = reading.passages.sources[: len(exchange.contexts)]
        self._shares = [self._of_question(source.terms) for source in self._sources]
        self.of_contexts = max(self._shares)
        self.of_answer = self._of_question(self.answer_words)

    @cached_property
    def of_one_passage(self) -> float:
        """Of the question's own words only."""
        passages = (passage for source in self._sources for passage in source.passages)
        return max((self._share(self.asked, passage.terms) for passage in passages), default=0.0)

    @property
    def has_all_in_one_passage(self) -> bool:
        """A single word could be anywhere."""
        return len(self.asked) > 1 and self.of_one_passage >= 1

    @property
    def answer_in_contexts(self) -> float:
        """The share of the answer's key words that the contexts have."""
        known = self.answer_words & set().union(*(source.terms for source in self._sources))
        return self._weight(known) / (self._weight(self.answer_words) or 1)

    @property
    def has_documents(self) -> bool:
        """False if all there is came from tools as records, which use no user's words."""
        return any(map(_is_document, self._sources))

    @property
    def is_in_other_language(self) -> bool:
        """A question can be too short to tell by, and then its answer helps."""
        question, answer, contexts, *_ = self._exchange
        said = [question or ""], [question or "", answer]
        return any(is_in_other_language(texts, contexts) for texts in said)

    def best_passage(self, places: Iterable[int] | None = None) -> tuple[int, str]:
        """The place of the context that bears most on the question, and the words that do."""

        def bearing(terms: set[str]) -> tuple[float, int]:
            return self._of_question(terms), len(terms & self.answer_words)

        found = [
            (bearing(passage.terms), self._shares[place], -place, passage)
            for place in places or range(len(self._sources))
            for passage in self._sources[place].passages
        ]
        if not found:
            return next(iter(places or ()), 0), ""
        *_, back, passage = max(found, key=lambda candidate: candidate[:-1])
        fields = _parts(passage)
        return -back, max(fields, key=lambda field: bearing(field[1]))[0]

    def _of_question(self, terms: set[str]) -> float:
        # The more a question says itself, the less it needs what came before.
        earlier = min(_EARLIER_WEIGHT, 1 / (self._weight(self.asked) or 1))
        return self._share(self.asked, terms) + earlier * self._share(self._earlier, terms)

    def _share(self, wanted: set[str], terms: set[str]) -> float:
        if not (found := wanted & terms):
            return 0.0
        return min(self._weight(found) / min(self._weight(wanted), _MOST_WEIGHT), 1.0)

    def _weight(self, terms: set[str]) -> float:
        return len(terms) - (1 - _COMMON_WEIGHT) * len(self._common.intersection(terms))


def _parts(passage: Passage) -> Sequence[tuple[str, set[str]]]:
    return passage.fields or [(passage.quote, passage.terms)]


def _is_document(source: Source) -> bool:
    prose = sum(len(passage.sequence) for passage in source.passages if passage.is_prose)
    return source.context.kind == "context" or prose >= _FEWEST_IN_PROSE
