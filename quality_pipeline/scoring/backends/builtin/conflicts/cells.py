"""Where a claim gives one cell of a table the value of another."""

import re
from collections.abc import Iterator

from quality_pipeline.records import Verdict
from quality_pipeline.scoring.backends.builtin.claim import Claim
from quality_pipeline.scoring.backends.builtin.conflicts.conflict import Conflict
from quality_pipeline.scoring.backends.builtin.numbers import UNIT_TERMS, value_of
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
_RANKS = re.compile(
    r"\b(?:(?P<up>more|higher|larger|greater)|less|fewer|lower|smaller)\b.{0,60}? than "
)
_MOST_STATEMENTS = 12
_COMPARES = re.compile(r"\b(?:(?:than|least|most|over|under|above|below) \W?\d)")


def cell_conflict(
    claim: Claim, best: Passage, table: Table, passages: Passages, asked: set[str]
) -> Conflict | None:
    """Each statement names rows and columns. One that names none takes those named before it."""
    if _COMPARES.search(claim.text):
        return None  # "more than 10 seats" gives no cell a value
    rows = passages.rows_near(table, claim.terms)
    if not claim.figures and (ranking := _RANKS.search(claim.text)):
        return _misranked(claim, ranking, table, rows, passages, best)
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


def _misranked(
    claim: Claim,
    ranking: re.Match[str],
    table: Table,
    rows: list[tuple[str, list[Cell]]],
    passages: Passages,
    best: Passage,
) -> Conflict | None:
    """Catches "Basic has more seats than Team"."""
    sides = claim.text[: ranking.start()], claim.text[ranking.end() :]
    named = [_named_rows(rows, {*passages.vocabulary.terms(side)}) for side in sides]
    columns = _named_columns(table, claim.terms, claim.text)
    if [*map(len, (*named, columns))] != [1, 1, 1]:
        return None
    cells = [rows[row][1][columns[0]] for (row,) in named]
    if len({frozenset(cell.terms & UNIT_TERMS) for cell in cells}) > 1:
        return None
    first, second = (max(filter(None, map(value_of, cell.terms)), default=0) for cell in cells)
    if first == second == 0 or (first > second if ranking["up"] else first < second):
        return None
    return Conflict(f'The table has "{cells[0].text[:40]}" against "{cells[1].text[:40]}".', best)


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
    meant = [rows[row][1][at] for row, at in places]
    quote, cells = rows[places[0][0]]
    cell, is_denied = meant[0], not NEGATIONS.isdisjoint(sequence)
    has_own = any(_is_value(own, terms) for own in meant)
    stray = values.difference(UNIT_TERMS, *(own.terms for own in meant))
    figures = {*filter(is_figure, stray)}
    if len(places) > 1 or (state := _STATES.get(cell.text.lower())) not in ("yes", "no"):
        # A right figure does not excuse a wrong one, but a right word may come with others.
        wrong = figures if has_own else stray
        others = (
            other
            for row, (_, of_row) in enumerate(rows)
            if not (has_own and row in named_rows)
            for other in of_row[1:]
        )
        is_wrong = any(other.terms & wrong and _is_value(other, terms) for other in others)
        if len(places) == 1 and any(map(is_figure, cell.terms)):
            is_wrong = has_own if is_denied else is_wrong or bool(figures and not has_own)
    else:
        is_wrong = (state == "yes") == is_denied
    if not is_wrong:
        return None
    if len(places) > 1:
        return Conflict("The table has that value in another row or column.", best, quote)
    where = ", ".join(filter(None, (cells[0].text, table.header[places[0][1]].text)))
    is_plain = len(values - best.scope) <= 1 and len(figures) <= 1
    verdict: Verdict = "contradicted" if is_plain else "unsupported"
    return Conflict(f'The table has "{cell.text[:80]}" for {where[:120]}.', best, quote, verdict)


def _is_value(cell: Cell, terms: set[str]) -> bool:
    """Whether the terms state the cell: its figures or, if it has none, its words."""
    figures = {*filter(is_figure, cell.terms)}
    return not figures.isdisjoint(terms) if figures else bool(cell.terms) and cell.terms <= terms
