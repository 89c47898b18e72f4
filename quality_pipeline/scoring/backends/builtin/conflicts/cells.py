"""Where a claim gives one cell of a table the value of another."""

import re
from collections.abc import Iterator

from quality_pipeline.records import Verdict
from quality_pipeline.scoring.backends.builtin.claim import Claim
from quality_pipeline.scoring.backends.builtin.conflicts.conflict import Conflict
from quality_pipeline.scoring.backends.builtin.numbers import UNIT_TERMS
from quality_pipeline.scoring.backends.builtin.passages import Passages
from quality_pipeline.scoring.backends.builtin.sources import FLAG_STATES, Cell, Passage, Table
from quality_pipeline.scoring.backends.builtin.terms import MARKS, NEGATIONS, is_figure

_STATEMENT_BREAK = re.compile(
    r"(?<!\d), |(?<=\d), (?!\d{4})|; | \(| (?:and|but|while|whereas|with|versus|vs\.?|compared"
    r"|than) "
)
_STATES = FLAG_STATES | {
    **dict.fromkeys(("✓", "✔", "✅", "y", "included", "available"), "yes"),
    **dict.fromkeys(("✗", "✘", "❌", "×", "n", "not included", "not available"), "no"),
}
_MOST_STATEMENTS = 12
_MOST_ROWS = 2000


def cell_conflict(
    claim: Claim, best: Passage, table: Table, passages: Passages, asked: set[str]
) -> Conflict | None:
    """Each statement names rows and columns. One that names none takes those named before it."""
    rows = (
        table.rows
        if len(table.rows) <= _MOST_ROWS
        else [r for r in table.rows if r[0] == best.quote]
    )
    statements = [*_statements(claim, passages)]
    stated = claim.terms
    named_rows = _named_rows(rows, stated) or _named_rows(rows, asked)
    columns = _named_columns(table, stated, claim.text) or _named_columns(table, asked)
    for sequence in statements:
        terms = {*sequence} - MARKS
        own_rows, own_columns = _named_rows(rows, terms), _named_columns(table, terms, claim.text)
        named_rows = own_rows or named_rows
        # "Team costs $45 and has 10": the second figure is not said to be a price.
        meant = own_columns or (columns if own_rows or len(statements) == 1 else [])
        if conflict := _misplaced(sequence, table, rows, named_rows, meant, best):
            return conflict
    return None


def _statements(claim: Claim, passages: Passages) -> Iterator[list[str]]:
    vocabulary = passages.vocabulary.of_text(claim.text)
    for part in _STATEMENT_BREAK.split(claim.text, _MOST_STATEMENTS):
        yield [term for term in vocabulary.terms(part) if term in claim.terms or term in MARKS]


def _named_rows(rows: list[tuple[str, list[Cell]]], terms: set[str]) -> list[int]:
    """By the first cell, and by the second too where the first ones repeat."""
    width = 1 if len({cells[0].text for _, cells in rows}) == len(rows) else 2
    return _best_named([set().union(*(c.terms for c in cells[:width])) for _, cells in rows], terms)


def _named_columns(table: Table, terms: set[str], text: str = "") -> list[int]:
    names = [cell.terms for cell in table.header[1:]]
    if text and len({*map(frozenset, names)}) < len(names):  # "In-network" and "Out-of-network"
        names, terms = (
            [{*c.text.lower().split()} for c in table.header[1:]],
            {*text.lower().split()},
        )
    return [at + 1 for at in _best_named(names, terms)]


def _best_named(names: list[set[str]], terms: set[str]) -> list[int]:
    """The places of the names that the terms hold, without those that another name outdoes."""
    shared = set.intersection(*names) if len(names) > 1 else set()
    found = {at: own for at, name in enumerate(names) if (own := (name - shared) & terms)}
    whole = {at: own for at, own in found.items() if names[at] - shared <= terms}
    found = whole or {at: own for at, own in found.items() if not own <= UNIT_TERMS}
    distinct = {*map(frozenset, found.values())}
    return [at for at, own in found.items() if not any(own < other for other in distinct)]


def _misplaced(
    sequence: list[str],
    table: Table,
    rows: list[tuple[str, list[Cell]]],
    named_rows: list[int],
    columns: list[int],
    best: Passage,
) -> Conflict | None:
    if not named_rows:
        return None
    terms = {*sequence} - MARKS
    places = [(row, at) for row in named_rows for at in columns or range(1, len(table.header))]
    labels = set().union(
        *(c.terms for c in table.header), *(rows[r][1][0].terms for r in named_rows)
    )
    values = terms - labels
    if not places:
        return None
    meant = set().union(*(rows[row][1][at].terms for row, at in places))
    quote, cells = rows[places[0][0]]
    cell = cells[places[0][1]]
    if len(places) == 1 and (state := _STATES.get(cell.text.lower())) in ("yes", "no"):
        is_wrong = (state == "yes") != NEGATIONS.isdisjoint(sequence)
    else:
        stray = {term for term in values - meant if term not in UNIT_TERMS}
        has_own = any(_is_value(rows[row][1][at], terms) for row, at in places)
        is_wrong = (
            any(
                other.terms & stray
                and _is_value(other, terms)
                # A right figure does not excuse a wrong one, but a right word may come with others.
                and (
                    not has_own
                    or (any(map(is_figure, other.terms & stray)) and row not in named_rows)
                )
                for row, (_, others) in enumerate(rows)
                for other in others[1:]
            )
            or (
                len(places) == 1
                and not has_own
                and any(map(is_figure, stray))
                and not stray & best.scope
                and any(map(is_figure, cell.terms))
            )
        )
    if not is_wrong:
        return None
    if len(places) > 1:
        return Conflict("The table has that value in another row or column.", best, quote)
    where = ", ".join(filter(None, (cells[0].text, table.header[places[0][1]].text)))
    verdict: Verdict = "contradicted" if len(values - best.scope) <= 1 else "unsupported"
    return Conflict(f'The table has "{cell.text[:80]}" for {where[:120]}.', best, quote, verdict)


def _is_value(cell: Cell, terms: set[str]) -> bool:
    """Whether the terms state the cell: its figures or, if it has none, its words."""
    figures = {*filter(is_figure, cell.terms)}
    return not figures.isdisjoint(terms) if figures else bool(cell.terms) and cell.terms <= terms
