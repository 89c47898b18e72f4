"""Takes people's labels from rows that name turns. Only those of drawn answers count."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from math import isclose
from typing import NamedTuple

from quality_pipeline.errors import UsageError
from quality_pipeline.insights.audits.label_files import LabelRow
from quality_pipeline.insights.audits.records import (
    Audit,
    Drawn,
    Label,
    drawn_turns,
    labels_of,
    reviewer_name,
    save_labels,
)
from quality_pipeline.scoring.calibration.labels import SPELLINGS
from quality_pipeline.warehouse.project import Project

_LISTED_PROBLEMS = 10


class Taken(NamedTuple):
    stored: int
    changed: int  # of those, the ones that reverse their reviewer's earlier label
    blank: int  # rows of drawn answers
    not_drawn: int


def named_audit(rows: Sequence[LabelRow]) -> int | None:
    """The audit whose sheet these rows are, if they say so."""
    named = {int(r.audit_id) for r in rows if r.audit_id.isdecimal() and len(r.audit_id) < 10}
    if len(named) > 1:
        listed = " and ".join(map(str, sorted(named)[:2]))
        raise UsageError(f"the file has rows of audits {listed}. Choose one with --audit.")
    return min(named, default=None)


def take_labels(project: Project, audit: Audit, rows: Sequence[LabelRow], reviewer: str) -> Taken:
    """Stores all the labels, or none if any is unclear. `reviewer` is for rows that name none."""
    drawn = drawn_turns(project, audit)
    finder = _Finder(drawn, has_apps=any(row.app for row in rows))
    given: dict[tuple[int, str], tuple[bool, int]] = {}
    problems, blank, not_drawn = [], 0, 0
    for row in rows:
        try:
            if not (turn := finder.find(row)):
                not_drawn += bool(row.hallucinated)
            elif not row.hallucinated:
                blank += 1
            else:
                key, value = (turn.number, reviewer_name(row.reviewer or reviewer)), _value(row)
                first, line = given.setdefault(key, (value, row.line))
                if first != value:
                    raise UsageError(
                        f"turn {row.turn_id!r} has the opposite label in row {line}. Keep one, or "
                        "tell them apart with a column `reviewer` or `app`."
                    )
        except UsageError as error:
            problems.append(f"Row {row.line}: {error}")
    if problems:
        more = len(problems) - _LISTED_PROBLEMS
        listed = problems[:_LISTED_PROBLEMS] + [f"... and {more:,} more."] * (more > 0)
        raise UsageError("\n".join(["no label was stored, since some are unclear.", *listed]))
    labels = [Label(*key, value) for key, (value, _) in given.items()]
    earlier = {*labels_of(project, audit)}
    changed = sum(one._replace(hallucinated=not one.hallucinated) in earlier for one in labels)
    save_labels(project, drawn, labels)
    return Taken(len(labels), changed, blank, not_drawn)


def _value(row: LabelRow) -> bool:
    if (value := SPELLINGS.get(row.hallucinated.lower())) is None:
        typed = row.hallucinated[:40]
        raise UsageError(f"`hallucinated` is {typed!r}, not true/false, yes/no or 1/0.")
    return value


class _Finder:
    """Finds the drawn answer that a row is about."""

    def __init__(self, drawn: Sequence[Drawn], *, has_apps: bool) -> None:
        self._has_apps = has_apps
        self._by_place = {(str(turn.audit_id), str(turn.number)): turn for turn in drawn}
        self._by_id: dict[str, list[Drawn]] = defaultdict(list)
        for turn in drawn:
            if turn.turn_id:
                self._by_id[turn.turn_id.strip()].append(turn)

    def find(self, row: LabelRow) -> Drawn | None:
        placed = self._by_place.get((row.audit_id, row.number))
        if placed and _is_same(row.turn_id, placed.turn_id):
            return placed
        found = self._by_id.get(row.turn_id) or self._by_id.get(row.turn_id.removeprefix("'"), [])
        if row.app or (self._has_apps and len(found) > 1):
            found = [turn for turn in found if (turn.app or "").strip() == row.app]
        if len(found) > 1:
            apps = ", ".join(sorted(repr(turn.app or "") for turn in found))
            raise UsageError(f"turn {row.turn_id!r} was drawn in the apps {apps}. Give its `app`.")
        return found[0] if found else None


def _is_same(typed: str, turn_id: str | None) -> bool:
    """A spreadsheet drops an id's leading zeros, and rounds a long one to 1.23457E+17."""
    with suppress(ValueError):
        if isclose(float(typed), float(turn_id or ""), rel_tol=1e-5):
            return True
    return (turn_id or "").strip() in (typed, typed.removeprefix("'").strip())
