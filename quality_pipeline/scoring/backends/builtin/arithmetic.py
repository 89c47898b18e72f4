"""Figures that no evidence states but that follow from it: sums, differences and counts.

Among many numbers, some pair adds up to almost anything. So the claim must say which sum it means,
and the operands are few: those that the answer states, and those of the passages nearest to it.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations

from quality_pipeline.scoring.backends.builtin import numbers
from quality_pipeline.scoring.backends.builtin.claim import Claim
from quality_pipeline.scoring.backends.builtin.passages import Passages
from quality_pipeline.scoring.backends.builtin.sources import Passage
from quality_pipeline.scoring.backends.builtin.terms import CLAUSE, COMMA, MARKS

_ADDS = re.compile(
    r"total|together|\bsum\b|combined|\bplus\b|\bin all\b|overall|comes to|adds? up|\bboth\b|\+|="
    r"|including|insgesamt|zusammen|ensemble|合计|总|共"
)
_SUBTRACTS = re.compile(
    r"differen|\b(?:more|less|fewer|left|minus|short|extra|than|gap|net|used|spent|owe|due)\b| - "
    r"|leaves|remain|sav(?:e|ing)|additional|balance|cheaper|outstanding|\bafter (?:the|this|your)"
    r"|(?:rose|fell|grew|creased?|up|down) (?:by|of)\b|refund of the|will be refunded"
    r"|diferencia|différence|\b(?:más|menos|mehr|weniger|moins)\b|差|剩"
)
_MULTIPLIES = re.compile(
    r"total|\beach\b|\bper\b|×|\dx| x |\*|\bfor (?:all|both|the )?(?:\d|two|three|four|five)"
)
_LIST_BREAK = re.compile(r", (?:and |or )?|; | and | or ")
_ITEM = re.compile(r"^\s*(?:[-*•]|\d{1,2}[.)]) ", re.MULTILINE)
_MOST_OPERANDS = 8
_MOST_COUNTED = 30
_MOST_FIELDS = 400


def follows(
    figure: str, claim: Claim, ranked: list[Passage], passages: Passages, said: Sequence[str]
) -> bool:
    """`said` has the figures, in order, that the answer or the user gave and that are backed."""
    value = numbers.value_of(figure)
    if value is None:
        return False
    text = claim.text.lower()
    adds, subtracts, multiplies = (bool(p.search(text)) for p in (_ADDS, _SUBTRACTS, _MULTIPLIES))
    if adds or subtracts or multiplies:
        for pool in _pools(figure, claim, ranked, passages, said):
            results = [*(_sums(pool) if adds else ()), *(_differences(pool) if subtracts else ())]
            if multiplies:
                results += [a * b for a, b in combinations(pool, 2) if min(a, b) in range(2, 13)]
            if abs(value) not in pool and any(abs(r - abs(value)) < 0.006 for r in results):
                return True
    return value in counts(figure, claim, ranked, passages)


def _sums(pool: list[float]) -> Iterator[float]:
    yield sum(pool)
    for size in (2, 3) if len(pool) <= 5 else (2,):
        yield from map(sum, combinations(pool, size))


def _differences(pool: list[float]) -> Iterator[float]:
    yield from (abs(first - second) for first, second in combinations(pool, 2))
    yield 2 * max(pool) - sum(pool)


def _pools(
    figure: str, claim: Claim, ranked: list[Passage], passages: Passages, said: Sequence[str]
) -> Iterator[list[float]]:
    """Small sets of numbers that belong together."""
    units = numbers.roles(figure, claim.sequence) - {None}
    own = [term for term in claim.sequence if term != figure and term in passages.terms]
    prose = [p for p in (passages.all if len(passages.all) <= 12 else ranked) if p.is_prose]
    if passages.has_records:  # there, stray small numbers in a policy would add up to anything
        prose = [passage for passage in prose if passage.context.kind != "instructions"]
    groups: list[Sequence[str]] = [own, [*said[-_MOST_OPERANDS + 2 :], *own]]
    groups.append([term for passage in prose for term in _of_unit(passage.sequence, units)])
    groups.append([*groups[-1], *said[-2:]])
    words = sorted(claim.terms - claim.figures - numbers.UNIT_TERMS) if passages.has_records else []
    named = [passage for word in words[:6] for passage in passages.holding(word) if passage.fields]
    for passage in dict.fromkeys([*ranked[:2], *named[:4]]):
        groups += _alike(passage, claim, passages)
        amounts = [t for quote, terms in passage.fields for t in terms if quote[-1:].isdigit()]
        groups.append([*amounts, *said[-3:]] if amounts else [])
    for group in groups:
        if passages.terms.isdisjoint(group) and not passages.has_records:
            continue  # the user's own figures prove nothing
        values = [abs(v) for term in group if (v := numbers.value_of(term))]
        if 1 < len(values) <= _MOST_OPERANDS:
            yield values
        elif 1 < len({*values}) <= _MOST_OPERANDS:
            yield [*{*values}]


def _of_unit(sequence: list[str], units: set[str | None]) -> list[str]:
    return [
        term
        for at, term in enumerate(sequence)
        if term[0] == "#" and (not units or numbers.unit_after(sequence, at) in {None, *units})
    ]


def _alike(passage: Passage, claim: Claim, passages: Passages) -> Iterator[list[str]]:
    """The numbers of one row or record, of one column, or of one field in all its records."""
    if table := passage.table:
        rows = passages.rows_near(table, claim.terms)
        named = [cells for _, cells in rows if cells[0].terms & claim.terms]
        places = range(1, len(table.header))
        columns = [at for at in places if table.header[at].terms & claim.terms]
        if len(named) == 1 and len(columns) != 1:
            yield [term for at in columns or places for term in named[0][at].terms]
        elif len(named) != 1:
            meant = named or [cells for _, cells in table.rows[: _MOST_OPERANDS + 1]]
            yield from ([t for cells in meant for t in cells[at].terms] for at in columns or places)
        else:  # one cell, and how many of it: "Two Pro plans cost $50 in total"
            yield [*named[0][columns[0]].terms, *(t for t in claim.sequence[:1] if t[0] == "#")]
    elif passage.fields:
        source = next(s for s in passages.sources if s.context is passage.context)
        by_name: dict[str, list[str]] = {}
        for field in source.json_fields[:_MOST_FIELDS]:
            if field.value.replace(".", "", 1).isdecimal() and len(field.value) < 16:
                by_name.setdefault(field.name, []).append(numbers.number_term(float(field.value)))
        yield from by_name.values()
        yield [term for terms in by_name.values() for term in terms]


def counts(figure: str, claim: Claim, ranked: list[Passage], passages: Passages) -> set[int]:
    """How many things the evidence lists of what the figure counts. Empty if it lists none."""
    value, place = numbers.value_of(figure), claim.sequence.index(figure)
    counted = {*claim.sequence[place + 1 : place + 4]} - MARKS - claim.figures
    if (
        not value
        or value > _MOST_COUNTED
        or not counted
        or numbers.unit_after(claim.sequence, place)
    ):
        return set()
    found: set[int] = set()
    terms = passages.vocabulary.terms
    for source in passages.sources:
        if 0 < len(source.json_fields) <= _MOST_FIELDS and counted & source.terms:
            lists = Counter((f.parent, f.name) for f in source.json_fields)
            values = Counter(f.value for f in source.json_fields)
            found |= {n for key, n in lists.items() if counted & {*terms(" ".join(key))}}
            found |= {
                n for text, n in values.items() if n > 1 and claim.terms & {*terms(text[:80])}
            }
    for passage in ranked[:2]:
        if (table := passage.table) and len(table.rows) <= _MOST_COUNTED:
            is_a_cell = any(counted & name.terms for name in table.header[1:]) and any(
                row[0].terms & claim.terms for _, row in table.rows
            )
            if is_a_cell:
                return set()
            cells = Counter(c.text for _, row in table.rows for c in row if c.terms & claim.terms)
            found |= {len(table.rows), len(table.header) - 1, *cells.values()}
        elif passage.is_prose and counted & passage.terms:
            found |= _listed(passage, claim, passages)
    return found


def _listed(passage: Passage, claim: Claim, passages: Passages) -> set[int]:
    after = passage.context.text.partition(passage.quote)[2].strip().partition("\n\n")[0]
    found = {len(_ITEM.findall(after))} if _ITEM.match(after) else set()
    items = _LIST_BREAK.split(passage.quote.rpartition(": ")[2])
    if len(items) > 1 and (len(items) > 2 or {COMMA, CLAUSE}.isdisjoint(passage.sequence[-4:])):
        read = [{*passages.vocabulary.terms(item)} for item in items]
        having = {sum(term in item for item in read) for term in claim.terms} - {0, 1}
        found |= having or {len(items)}
    return found
