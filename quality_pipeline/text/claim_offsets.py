"""Where each claim stands in its answer.

The answer is cut again as the judge cut it, so a claim's place is the sentence that it came from,
and never other words that look like it.
"""

import re
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby
from operator import attrgetter

from quality_pipeline.text.claims import read_answer
from quality_pipeline.text.clauses import Act
from quality_pipeline.text.markup import mask_markup

Span = tuple[int, int]

_MASK = "\0"
_LETTER = re.compile(r"[^\W_]")
_OPENING = re.compile(r"[^\w\s|\0.!?。！？,，;:>•]{1,9}$")
_CLOSING = re.compile(r"(?:[^\w\s|「『“（¿¡]|_)*")


def claim_offsets(text: str, claims: Sequence[str]) -> list[Span | None]:
    """Each claim's start and end in the answer's text, in order; None if the text lacks it."""
    places: dict[str, deque[Span]] = defaultdict(deque)
    for claim, span in _assertions(text):
        places[claim].append(span)
    spans: list[Span | None] = []
    done = 0
    for claim in claims:
        left = places[claim]
        while left and left[0][1] <= done:
            left.popleft()
        if left:
            start, end = left.popleft()
            spans.append((max(start, done), end))
            done = end
        else:
            spans.append(None)
    return spans


def _assertions(text: str) -> Iterator[tuple[str, Span]]:
    logged = text.splitlines(keepends=True)
    starts = [0, *accumulate(map(len, logged))]
    for number, of_line in groupby(read_answer(text), attrgetter("line.number")):
        masked, done = mask_markup(logged[number], _MASK), 0
        for _, of_item in groupby(of_line, lambda said: id(said.line)):
            stretches = [*of_item]
            offsets = _letter_offsets(stretches[0].line.written, masked, done)
            done = max(offsets.values(), default=done - 1) + 1
            for said in stretches:
                claim, first = said.text, said.start
                found = [offsets[at] for at in range(first, first + len(claim)) if at in offsets]
                if found and said.act is Act.ASSERTS:
                    start, end = _with_punctuation(masked, found[0], found[-1] + 1)
                    yield claim, (starts[number] + start, starts[number] + end)


def _letter_offsets(plain: str, logged: str, start: int) -> dict[int, int]:
    """Where the plain line's letters and digits are in the logged one, which only has more."""
    offsets = {}
    for letter in _LETTER.finditer(plain):
        if (found := logged.find(letter[0], start)) < 0:
            break
        offsets[letter.start()], start = found, found + 1
    return offsets


def _with_punctuation(line: str, start: int, end: int) -> Span:
    """The span, widened over the signs, markup and citations that touch it."""
    opening, closing = _OPENING.search(line, max(0, start - 9), start), _CLOSING.match(line, end)
    return opening.start() if opening else start, closing.end() if closing else end
