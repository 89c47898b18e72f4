"""The contexts of one turn, cut into passages that can be searched by term."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain, compress, count, filterfalse, pairwise
from typing import Literal

import msgspec

from quality_pipeline.records import Context
from quality_pipeline.scoring.backends.builtin import numbers
from quality_pipeline.scoring.backends.builtin.structured import Field, read_fields, unescape
from quality_pipeline.scoring.backends.builtin.terms import MARKS, Vocabulary
from quality_pipeline.text.claims import split_sentences

LONGEST_PASSAGE = 500
_LONGEST_LABEL = 300
_LONGEST_FIELD = 120  # a longer JSON string is read as prose
_FIELDS_IN_A_RECORD = 40
_SCAN_LIMIT = 150  # with more passages than this, an index picks the candidates
_RARE = 16
_RANKED = 4

FlagState = Literal["yes", "no", "unknown"]
_FLAG_STATES: dict[str, FlagState] = {
    "true": "yes", "yes": "yes", "false": "no", "no": "no", "none": "no", "null": "unknown",
}  # fmt: skip


class Passage(msgspec.Struct, gc=False):
    """A sentence of a context, or the short fields of one JSON object."""

    quote: str
    sequence: list[str]
    terms: set[str]  # with those of its context's source, title and fields
    context: int
    fields: Sequence[tuple[str, set[str]]] = ()  # each field's quote and terms


class Flag(msgspec.Struct, gc=False):
    """A JSON field that says yes, no or null."""

    name: str
    terms: set[str]
    state: FlagState
    quote: str
    record: Passage


class Passages:
    def __init__(
        self, contexts: Sequence[Context], context_fields: Sequence[str], vocabulary: Vocabulary
    ) -> None:
        self.vocabulary = vocabulary
        self.all: list[Passage] = []
        self.flags: list[Flag] = []
        self.labels = [_label(context, context_fields) for context in contexts]
        self.label_terms = [set(vocabulary.terms(label)) - MARKS for label in self.labels]
        self.context_terms: list[set[str]] = []
        for position, context in enumerate(contexts):
            fields = read_fields(context.text)
            found = (
                self._records(fields, position) if fields else self._prose(context.text, position)
            )
            self.all += found
            self.context_terms.append(self.label_terms[position].union(*[p.terms for p in found]))
        self._term_sets = [passage.terms for passage in self.all]
        self.terms: set[str] = set().union(*self.context_terms)

    def ranked(self, terms: set[str]) -> list[Passage]:
        """The few passages that share the most terms, best first."""
        candidates, term_sets = self._searched(terms)
        shared = list(map(len, map(terms.intersection, term_sets)))
        order = sorted(range(len(shared)), key=shared.__getitem__, reverse=True)
        return [candidates[position] for position in order[:_RANKED] if shared[position]]

    def sharing_two(self, terms: set[str]) -> list[set[str]]:
        """What each passage has of the terms, where that is more than one."""
        shared = map(terms.intersection, self._searched(terms)[1])
        return [found for found in shared if len(found) > 1]

    def has_relative(self, term: str) -> bool:
        """Whether a term starts as a known one does: a form that the stemmer kept apart."""
        return len(term) > 4 and term[0] != "#" and term[:5] in self._prefixes

    def has_figure(self, figure: str, claimed: Sequence[str]) -> bool:
        """Whether a figure that is among the terms measures what it does in the claim."""
        roles = numbers.roles(figure, claimed)
        return None in roles or numbers.roles_agree(roles, self._roles.get(figure) or {None})

    @cached_property
    def pairs(self) -> set[tuple[str, str]]:
        """Terms that stand next to each other."""
        return set(pairwise(filterfalse(MARKS.__contains__, self._sequence)))

    @cached_property
    def _sequence(self) -> list[str]:
        return list(chain.from_iterable([passage.sequence for passage in self.all]))

    @cached_property
    def _roles(self) -> dict[str, set[str | None]]:
        roles = defaultdict(set)
        figures = {term for term in self.terms if term[0] == "#"}
        for position in compress(count(), map(figures.__contains__, self._sequence)):
            roles[self._sequence[position]].add(numbers.unit_after(self._sequence, position))
        return roles

    @cached_property
    def prose_terms(self) -> set[str]:
        """The terms of everything but yes-or-no fields."""
        flags = {flag.quote for flag in self.flags}
        prose = (passage.terms for passage in self.all if not passage.fields)
        values = (terms for p in self.all for quote, terms in p.fields if quote not in flags)
        return set().union(*prose, *values)

    @cached_property
    def _prefixes(self) -> set[str]:
        return {term[:5] for term in self.terms}

    def _prose(self, text: str, context: int) -> list[Passage]:
        terms, label = self.vocabulary.terms, self.label_terms[context]
        return [
            Passage(quote, sequence := terms(quote), {*sequence, *label}, context)
            for quote in _quotes(text)
        ]

    def _records(self, fields: list[Field], context: int) -> list[Passage]:
        terms = self.vocabulary.terms
        passages = []
        records: defaultdict[int, list[Field]] = defaultdict(list)
        for field in fields:
            if len(field.value) <= _LONGEST_FIELD:
                records[field.record].append(field)
                continue
            for quote in _quotes(field.value):
                sequence = terms(unescape(quote))
                scope = {*sequence, *terms(field.name), *self.label_terms[context]}
                passages.append(Passage(quote, sequence, scope, context))
        for members in records.values():
            for start in range(0, len(members), _FIELDS_IN_A_RECORD):
                passages.append(self._record(members[start : start + _FIELDS_IN_A_RECORD], context))
        return passages

    def _record(self, fields: list[Field], context: int) -> Passage:
        terms = self.vocabulary.terms
        names = [terms(field.name) for field in fields]
        quotes: list[tuple[str, set[str]]] = []
        record = Passage("", terms(fields[0].parent), set(), context, quotes)
        # A word that several names share, such as a prefix, does not tell their flags apart.
        uses = Counter(chain.from_iterable(names))
        for field, name in zip(fields, names, strict=True):
            state = _FLAG_STATES.get(field.value.lower())
            quote = field.quote[:LONGEST_PASSAGE]
            compound = (
                terms("".join(field.name.split()[-2:])) if state and " " in field.name else []
            )
            sequence = name + compound if state else terms(unescape(field.value)) + name
            record.sequence += sequence
            quotes.append((quote, set(sequence)))
            if state and MARKS.isdisjoint(name):
                # "take" alone does not name "take out".
                is_whole = not compound or bool(terms(field.name.split()[-1]))
                for own in ({term for term in name if is_whole and uses[term] == 1}, set(compound)):
                    if own:
                        self.flags.append(Flag(field.name, own, state, quote, record))
        record.terms.update(record.sequence, self.label_terms[context])
        return record

    def _searched(self, terms: set[str]) -> tuple[list[Passage], list[set[str]]]:
        if len(self.all) <= _SCAN_LIMIT:
            return self.all, self._term_sets
        candidates = self._candidates(terms)
        return candidates, [passage.terms for passage in candidates]

    def _candidates(self, terms: set[str]) -> list[Passage]:
        """Passages that hold a rare term, and those that hold most of the common ones."""
        known = sorted((len(self._postings[t]), t) for t in terms if t in self._postings)
        positions: set[int] = set()
        for _, term in known[:8]:
            positions.update(self._postings[term][:_RARE])
        holders = -1
        for frequency, term in known[:64]:
            if frequency > _RARE:
                holders = holders & self._bitmaps[term] or holders
        for _ in range(_RARE):
            if holders <= 0:
                break
            positions.add(holders.bit_length() - 1)
            holders ^= 1 << holders.bit_length() - 1
        return [self.all[position] for position in sorted(positions)]

    @cached_property
    def _postings(self) -> dict[str, list[int]]:
        postings = defaultdict(list)
        for position, passage in enumerate(self.all):
            for term in passage.terms:
                postings[term].append(position)
        return dict(postings)

    @cached_property
    def _bitmaps(self) -> dict[str, int]:
        bitmaps = {}
        for term, positions in self._postings.items():
            if len(positions) > _RARE:
                bits = bytearray(len(self.all) // 8 + 1)
                for position in positions:
                    bits[position >> 3] |= 1 << (position & 7)
                bitmaps[term] = int.from_bytes(bits, "little")
        return bitmaps


def _label(context: Context, context_fields: Sequence[str]) -> str:
    logged = context.fields or {}
    values = [context.title, context.source, *(logged.get(name) for name in context_fields)]
    return " ; ".join(str(value)[:_LONGEST_LABEL] for value in values if value is not None)


def _quotes(text: str) -> list[str]:
    """Sentences, with any that is too long to show as evidence cut at a space."""
    sentences = split_sentences(text)
    if max(map(len, sentences), default=0) <= LONGEST_PASSAGE:
        return sentences
    return list(chain.from_iterable(map(_pieces, sentences)))


def _pieces(sentence: str) -> Iterator[str]:
    start = 0
    while len(sentence) - start > LONGEST_PASSAGE:
        limit = start + LONGEST_PASSAGE
        space = sentence.rfind(" ", limit - 100, limit)
        end = space + 1 if space > 0 else limit
        yield sentence[start:end]
        start = end
    yield sentence[start:]
