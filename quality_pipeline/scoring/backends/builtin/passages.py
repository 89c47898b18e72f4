"""The evidence of one turn, as passages that can be searched by term."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import compress, count, filterfalse

from quality_pipeline.scoring.backends.builtin import numbers
from quality_pipeline.scoring.backends.builtin.sources import Cell, Passage, Source, Table
from quality_pipeline.scoring.backends.builtin.terms import Vocabulary

_SCAN_LIMIT = 150  # with more passages than this, an index picks the candidates
_RARE = 16
_RANKED = 4


class Passages:
    def __init__(self, sources: list[Source], vocabulary: Vocabulary) -> None:
        self.sources, self.vocabulary = sources, vocabulary
        self.all = [passage for source in sources for passage in source.passages]
        self.flags = [flag for source in sources for flag in source.flags]
        self.has_records = any(source.json_fields for source in sources)
        self._term_sets = [passage.terms for passage in self.all]
        self.terms: set[str] = set().union(*[source.terms for source in sources])

    def ranked(self, terms: set[str]) -> list[Passage]:
        """The few passages that share the most terms, best first."""
        candidates, term_sets = self._searched(terms)
        known = terms & self.terms
        shared = [len(known & held) for held in term_sets]
        order = sorted(compress(count(), shared), key=shared.__getitem__, reverse=True)
        return [candidates[position] for position in order[:_RANKED]]

    def alone(self, some: set[str], terms: set[str]) -> set[str]:
        """Those of `some` that no passage has beside another of the terms."""
        if known := some & self.terms:
            for held in filterfalse(known.isdisjoint, self._searched(terms)[1]):
                if len(terms & held) > 1:
                    some = some - held
        return some

    def near(self, terms: set[str]) -> list[Passage]:
        """All the passages, in order, or of very many those that have some of the terms."""
        return self._searched(terms)[0]

    def rows_near(self, table: Table, terms: set[str]) -> list[tuple[str, list[Cell]]]:
        """All its rows or, of a long table, those that have most to do with the terms."""
        if len(table.rows) <= _SCAN_LIMIT:
            return table.rows
        return [table.rows[p.row] for p in self.near(terms) if p.table is table][:_SCAN_LIMIT]

    def holding(self, term: str) -> list[Passage]:
        """The first passages that have the term."""
        if len(self.all) > _SCAN_LIMIT:
            return [self.all[position] for position in self._postings.get(term, ())[:_SCAN_LIMIT]]
        return [passage for passage in self.all if term in passage.terms]

    def has_relative(self, term: str) -> bool:
        """Whether a term starts as a known one does: a form that the stemmer kept apart."""
        return len(term) > 4 and term[0] != "#" and term[:5] in self._prefixes

    def has_figure(self, figure: str, claimed: Sequence[str]) -> bool:
        """Whether a figure that is among the terms measures what it does in the claim."""
        roles = numbers.roles(figure, claimed)
        if None in roles:
            return True
        is_elsewhere = False
        for passage in self.holding(figure):
            if known := numbers.roles(figure, passage.sequence):
                if numbers.roles_agree(roles, known):
                    return True
                is_elsewhere = True
        return not is_elsewhere

    def new_pairs(self, pairs: set[tuple[str, str]]) -> set[tuple[str, str]]:
        """Those whose terms stand next to each other nowhere."""
        for source in self.sources:
            if not pairs.isdisjoint(source.pairs):
                pairs = pairs - source.pairs
        return pairs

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
