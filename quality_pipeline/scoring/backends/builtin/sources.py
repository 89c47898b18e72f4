"""One piece of evidence, cut into passages: sentences, JSON records and tables' rows."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain, filterfalse, pairwise
from typing import Literal, NamedTuple

import msgspec

from quality_pipeline.records import EVIDENCE_TYPES, Context
from quality_pipeline.scoring.backends.builtin.structured import Field, read_fields, unescape
from quality_pipeline.scoring.backends.builtin.tables import Grid, read_tables, with_names_first
from quality_pipeline.scoring.backends.builtin.terms import MARKS, Vocabulary, vocabulary_for
from quality_pipeline.text.sentences import split_sentences

LONGEST_PASSAGE = 500
_LONGEST_LABEL = 300
_LONGEST_FIELD = 120  # a longer JSON string is read as prose
_FIELDS_IN_A_RECORD = 40
_LONGEST_KEPT = 40_000  # characters

FlagState = Literal["yes", "no", "unknown"]
FLAG_STATES: dict[str, FlagState] = {
    "true": "yes", "yes": "yes", "false": "no", "no": "no", "none": "no", "null": "unknown",
}  # fmt: skip


class Cell(NamedTuple):
    text: str
    terms: set[str]


class Table(NamedTuple):
    header: list[Cell]
    rows: list[tuple[str, list[Cell]]]  # each row's quote and cells


class Passage(msgspec.Struct, gc=False, eq=False):
    """A sentence, the short fields of one JSON object, or a row of a table."""

    quote: str
    sequence: list[str]
    terms: set[str]  # with those of its label
    context: Context
    scope: set[str]  # the terms of the whole context
    label: str  # the context's source, title and chosen fields
    fields: Sequence[tuple[str, set[str]]] = ()  # of a record: each field's quote and terms
    table: Table | None = None
    row: int = 0  # its place in the table

    @property
    def is_prose(self) -> bool:
        return not self.fields and self.table is None


class Flag(msgspec.Struct, gc=False):
    """A JSON field that says yes, no or null."""

    name: str
    terms: set[str]
    state: FlagState
    quote: str
    record: Passage


class Source:
    def __init__(self, context: Context, fields: Sequence[str], vocabulary: Vocabulary) -> None:
        self.context = context
        self.passages: list[Passage] = []
        self.flags: list[Flag] = []
        self.terms: set[str] = set()
        self.json_fields = read_fields(context.text) or []
        self._label = _label(context, fields)
        self._label_terms = set(vocabulary.terms(self._label)) - MARKS if self._label else set()
        self._vocabulary = vocabulary.of_text(context.text)
        self._terms = self._vocabulary.terms
        if self.json_fields:
            self._add_records(self.json_fields)
        else:
            for part in read_tables(context.text):
                if isinstance(part, str):
                    self._add_prose(part)
                else:
                    self._add_table(with_names_first(part))
        self.terms.update(self._label_terms, *[passage.terms for passage in self.passages])
        sequence = chain.from_iterable([passage.sequence for passage in self.passages])
        self.pairs = set(pairwise(filterfalse(MARKS.__contains__, sequence)))  # of neighbours

    def _add_prose(self, text: str) -> None:
        quotes, label = _quotes(text), self._label_terms
        context, scope, named = self.context, self.terms, self._label
        self.passages += [
            Passage(quote, sequence, {*sequence, *label}, context, scope, named)
            for quote, sequence in zip(
                quotes, self._vocabulary.terms_of_each(quotes, text), strict=True
            )
        ]

    def _add(self, quote: str, sequence: list[str], more: Sequence[str] = ()) -> Passage:
        terms = {*sequence, *more, *self._label_terms}
        self.passages.append(Passage(quote, sequence, terms, self.context, self.terms, self._label))
        return self.passages[-1]

    def _add_table(self, grid: Grid) -> None:
        # A CSV's commas would pass for decimal ones.
        terms = self._vocabulary.of_text(" ".join(c for row in grid.rows for c in row.cells)).terms
        names = [*map(terms, grid.header)]
        table = Table([Cell(t, {*n} - MARKS) for t, n in zip(grid.header, names, strict=True)], [])
        # The words just above a table say what its figures are.
        caption = self.passages[-1].sequence if self.passages and self.passages[-1].is_prose else []
        for quote, texts in grid.rows:
            texts = (texts + [""] * len(names))[: len(names)]
            values = [*map(terms, texts)]
            cells = [Cell(t, {*v} - MARKS) for t, v in zip(texts, values, strict=True)]
            table.rows.append((quote[:LONGEST_PASSAGE], cells))
            sequence = [*chain.from_iterable(map(list.__add__, names, values))]
            row = self._add(
                quote[:LONGEST_PASSAGE], [t for t in sequence if t not in MARKS], caption
            )
            row.table, row.row = table, len(table.rows) - 1

    def _add_records(self, fields: list[Field]) -> None:
        records: defaultdict[int, list[Field]] = defaultdict(list)
        for field in fields:
            if len(field.value) <= _LONGEST_FIELD:
                records[field.record].append(field)
                continue
            for quote in _quotes(field.value):
                self._add(quote, self._terms(unescape(quote)), self._terms(field.name))
        for members in records.values():
            for start in range(0, len(members), _FIELDS_IN_A_RECORD):
                self._add_record(members[start : start + _FIELDS_IN_A_RECORD])

    def _add_record(self, fields: list[Field]) -> None:
        terms = self._terms
        names = [terms(field.name) for field in fields]
        quotes: list[tuple[str, set[str]]] = []
        record = self._add("", terms(fields[0].parent))
        record.fields = quotes
        # A word that several names share, such as a prefix, does not tell their flags apart.
        uses = Counter(chain.from_iterable(names))
        for field, name in zip(fields, names, strict=True):
            state = FLAG_STATES.get(field.value.lower())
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
        record.terms.update(record.sequence)


def read_source(context: Context, fields: Sequence[str], vocabulary: Vocabulary) -> Source:
    """Instructions, results and popular passages come again and again, so the latest are kept."""
    if (fields and context.fields) or len(context.text) > _LONGEST_KEPT:
        return Source(context, fields, vocabulary)
    return _kept_source(
        context.kind, context.text, context.source, context.title, vocabulary.language
    )


@lru_cache(128)
def _kept_source(
    kind: str, text: str, source: str | None, title: str | None, language: str
) -> Source:
    return Source(EVIDENCE_TYPES[kind](text, source, title), (), vocabulary_for(language))


def _label(context: Context, context_fields: Sequence[str]) -> str:
    values = [context.title, context.source, *map((context.fields or {}).get, context_fields)]
    return " ; ".join([str(value)[:_LONGEST_LABEL] for value in values if value is not None])


def _quotes(text: str) -> list[str]:
    """Sentences, with any that is too long to show as evidence cut at a space."""
    sentences = split_sentences(text)
    if len(text) <= LONGEST_PASSAGE or max(map(len, sentences), default=0) <= LONGEST_PASSAGE:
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
