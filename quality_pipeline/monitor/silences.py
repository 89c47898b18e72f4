"""Silences, each of which holds back the notices of an incident or a rule for a time."""

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Annotated, Any

import msgspec
import sqlalchemy as sa
from msgspec.structs import asdict, replace

from quality_pipeline.records import Json
from quality_pipeline.warehouse.project import Project
from quality_pipeline.warehouse.state_tables import SILENCES


class Silence(msgspec.Struct, frozen=True, kw_only=True):
    rule: str
    app: str | None = None
    incident_id: Annotated[int, msgspec.Meta(ge=1, lt=2**31)] | None = None
    until: Annotated[datetime, msgspec.Meta(tz=True)] | None = None  # None for no silence

    @property
    def target(self) -> str:
        if self.incident_id:
            return f"incident {self.incident_id}"
        return self.rule + (f" in {self.app}" if self.app else "")

    @property
    def ended(self) -> "Silence":
        return replace(self, until=None)

    def covers(self, incident: Json) -> bool:
        return (
            self.rule == incident["rule"]
            and self.app in (None, incident["app"])
            and self.incident_id in (None, incident["id"])
        )


def in_force(now: datetime) -> sa.Select[Any]:
    columns = (SILENCES.c[name] for name in Silence.__struct_fields__)
    return sa.select(*columns).where(SILENCES.c.until > now).order_by(SILENCES.c.id)


def silences_in(rows: Iterable[sa.Row[Any]]) -> list[Silence]:
    return [Silence(**row._asdict()) for row in rows]


def list_silences(project: Project) -> list[Silence]:
    return silences_in(project.state.read(in_force(datetime.now(UTC))))


def silenced_until(incident: Json, silences: Iterable[Silence]) -> datetime | None:
    return max((s.until for s in silences if s.until and s.covers(incident)), default=None)


def set_silences(project: Project, wanted: Iterable[Silence], actor: str) -> list[Silence]:
    """Replace each target's silence. Gives what they were, so setting those undoes this."""
    before = []
    with project.state.transaction() as connection:
        current = {s.ended: s for s in silences_in(connection.execute(in_force(datetime.now(UTC))))}
        for silence in wanted:
            before.append(current.get(silence.ended, silence.ended))
            target = {key: value for key, value in asdict(silence).items() if key != "until"}
            connection.execute(SILENCES.delete().filter_by(**target))
            if silence.until:
                connection.execute(SILENCES.insert().values(**asdict(silence), actor=actor))
    return before
