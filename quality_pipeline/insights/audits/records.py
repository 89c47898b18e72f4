"""Stored audits, their drawn answers and their labels."""

from collections.abc import Iterable, Sequence
from datetime import UTC, date, datetime
from typing import NamedTuple

import sqlalchemy as sa

from quality_pipeline.errors import NotFoundError, UsageError
from quality_pipeline.records import Json
from quality_pipeline.warehouse.project import Project
from quality_pipeline.warehouse.state import upsert
from quality_pipeline.warehouse.state_tables import AUDIT_LABELS, AUDIT_TURNS, AUDITS
from quality_pipeline.warehouse.tombstones import erased

FILTERS = ("app", "surface", "model", "prompt_version", "tag")
LONGEST_NAME = 100


class Audit(NamedTuple):
    """A row of `AUDITS`."""

    audit_id: int
    time: datetime
    actor: str
    first_day: date
    last_day: date
    filters: Json
    answers: int
    unscored: int
    judges: int
    judge_flag_rate: float | None
    size: int


class Drawn(NamedTuple):
    """A row of `AUDIT_TURNS`."""

    audit_id: int
    number: int
    turn_key: str | None
    turn_id: str | None
    app: str | None
    day: date
    centred_risk: float
    has_text: bool

    @property
    def listed(self) -> Json:
        """What a reviewer may know of it."""
        return {name: getattr(self, name) for name in LISTED}


class Label(NamedTuple):
    number: int
    reviewer: str
    hallucinated: bool
    is_llm: bool = False


LISTED = ("turn_id", "app", "day", "audit_id", "number")


def list_audits(
    project: Project, first: date | None = None, last: date | None = None, **filters: str | None
) -> list[Audit]:
    """Those that lie within these days and were drawn with these filters, the newest first."""
    rows = project.state.read(AUDITS.select().order_by(AUDITS.c.audit_id.desc()))
    return [
        audit
        for audit in map(Audit._make, rows)
        if (first or date.min) <= audit.first_day
        and audit.last_day <= (last or date.max)
        and all(wanted in (None, audit.filters.get(name)) for name, wanted in filters.items())
    ]


def find_audit(project: Project, audit_id: int) -> Audit:
    if found := [audit for audit in list_audits(project) if audit.audit_id == audit_id]:
        return found[0]
    raise NotFoundError(f"no audit has the id {audit_id}. `quality audit list` shows them.")


def remove_audit(project: Project, audit: Audit) -> None:
    with project.state.transaction() as connection:
        for table in (AUDIT_LABELS, AUDIT_TURNS, AUDITS):
            connection.execute(table.delete().filter_by(audit_id=audit.audit_id))


def drawn_turns(project: Project, audit: Audit) -> list[Drawn]:
    """In the order in which they are to be labelled."""
    number = AUDIT_TURNS.c.number
    query = AUDIT_TURNS.select().filter_by(audit_id=audit.audit_id).where(number <= audit.size)
    return [*map(Drawn._make, project.state.read(query.order_by(number)))]


def labels_of(project: Project, audit: Audit) -> list[Label]:
    """The oldest first."""
    query = sa.select(*AUDIT_LABELS.c[Label._fields]).filter_by(audit_id=audit.audit_id)
    return [*map(Label._make, project.state.read(query.order_by(AUDIT_LABELS.c.time)))]


def reviewer_name(typed: str) -> str:
    name = " ".join(typed.split())
    if not (0 < len(name) <= LONGEST_NAME and name.isprintable()):
        raise UsageError(f"a reviewer's name has 1 to {LONGEST_NAME} printable characters.")
    return name


def save_labels(project: Project, drawn: Sequence[Drawn], labels: Iterable[Label]) -> None:
    """Each replaces its reviewer's earlier label. One on a turn that is being erased is dropped."""
    turns, now = {turn.number: turn for turn in drawn}, datetime.now(UTC)
    rows = [
        label._asdict() | {"audit_id": turn.audit_id, "turn_key": turn.turn_key, "time": now}
        for label in labels
        for turn in [turns[label.number]]
    ]
    with project.state.transaction() as connection:
        gone = erased(connection, (turn.turn_key for turn in drawn if turn.turn_key))
        upsert(connection, AUDIT_LABELS, [row for row in rows if row["turn_key"] not in gone])


def withdraw_label(project: Project, turn: Drawn, reviewer: str) -> None:
    own = {"audit_id": turn.audit_id, "number": turn.number, "reviewer": reviewer, "is_llm": False}
    with project.state.transaction() as connection:
        connection.execute(AUDIT_LABELS.delete().filter_by(**own))
