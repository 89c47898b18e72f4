"""What a run has learnt about the judge's server, kept in `heartbeats` for the next run."""

from datetime import UTC, datetime
from typing import TypeVar

import msgspec
import sqlalchemy as sa

from quality_pipeline.config import JudgeSettings
from quality_pipeline.digests import digest
from quality_pipeline.warehouse.state import StateDatabase, upsert
from quality_pipeline.warehouse.state_tables import HEARTBEATS

FAILURES_IN_AN_OUTAGE = 8

_Note = TypeVar("_Note", bound=msgspec.Struct)


class Health(msgspec.Struct):
    failures_in_a_row: int = 0  # turns, since the last good reply

    @property
    def seems_down(self) -> bool:
        return self.failures_in_a_row >= FAILURES_IN_AN_OUTAGE


def recall(state: StateDatabase, settings: JudgeSettings, kind: type[_Note]) -> _Note:
    """The stored note of this kind for the server and model, or a new one."""
    rows = state.read(sa.select(HEARTBEATS.c.note).filter_by(name=_name(settings, kind)))
    return msgspec.json.decode(rows[0].note if rows else "{}", type=kind)


def remember(connection: sa.Connection, settings: JudgeSettings, note: msgspec.Struct) -> None:
    row = {"name": _name(settings, type(note)), "note": msgspec.json.encode(note).decode()}
    upsert(connection, HEARTBEATS, [row | {"time": datetime.now(UTC)}])


def _name(settings: JudgeSettings, kind: type) -> str:
    return f"judge {kind.__name__} {digest(settings.base_url, settings.model)}"
