"""The passages that are likeliest to answer a question, by the rare words that they share."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence

from quality_pipeline.generation.documents import Passage
from quality_pipeline.insights.topics.words import words_of

_STEM = 5  # letters


class Search:
    def __init__(self, passages: Sequence[Passage]) -> None:
        self._passages = passages
        self._holders = defaultdict[str, list[int]](list)
        for place, passage in enumerate(passages):
            for stem in _stems(f"{passage.path} {passage.title or ''} {passage.text}"):
                self._holders[stem].append(place)

    def nearest(self, question: str, characters: int) -> list[Passage]:
        """As many as fit, the nearest first. Of a small library, that is all."""
        scores = Counter[int](dict.fromkeys(range(len(self._passages)), 0))
        for stem in sorted(_stems(question)):
            holders = self._holders.get(stem, ())
            weight = round(1000 * math.log((len(self._passages) + 1) / (len(holders) + 0.5)))
            scores.update(dict.fromkeys(holders, weight))
        found: list[Passage] = []
        for place, _ in scores.most_common():
            if (characters := characters - len(self._passages[place].text)) < 0 and found:
                break
            found.append(self._passages[place])
        return found


def _stems(text: str) -> set[str]:
    return {word.removesuffix("s")[:_STEM] for word in words_of(text.replace("_", " "))}
