"""The batches that have been sent, until their replies are saved and their files are deleted."""

import uuid
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

import msgspec
import sqlalchemy as sa

from quality_pipeline.scoring.backends.llm.budget import Reservation
from quality_pipeline.warehouse.state import StateDatabase
from quality_pipeline.warehouse.state_tables import JUDGE_BATCHES

_NO_CALLS = "{}"  # a closed batch, whose row stands only for its files


class Entry(NamedTuple):
    """One request of a batch: enough to save and settle its reply in another process."""

    held: Reservation
    turn_keys: list[str]
    failed_rounds: int
    size: int = 2_000  # of its line, in bytes; the first release did not record it


def record(state: StateDatabase, entries: dict[str, Entry]) -> str:
    """Writes down a batch that is about to be sent, and gives its token."""
    token, calls = uuid.uuid4().hex, msgspec.json.encode(entries).decode()
    with state.transaction() as connection:
        row = {"token": token, "calls": calls, "time": datetime.now(UTC)}
        connection.execute(JUDGE_BATCHES.insert().values(row))
    return token


def note_ids(state: StateDatabase, token: str, **ids: str) -> None:
    with state.transaction() as connection:
        connection.execute(JUDGE_BATCHES.update().filter_by(token=token).values(ids))


def close(connection: sa.Connection, token: str) -> None:
    connection.execute(JUDGE_BATCHES.update().filter_by(token=token).values(calls=_NO_CALLS))


def forget(state: StateDatabase, token: str) -> None:
    with state.transaction() as connection:
        connection.execute(JUDGE_BATCHES.delete().filter_by(token=token))


def any_rows(state: StateDatabase) -> bool:
    return bool(state.read(sa.select(JUDGE_BATCHES.c.token).limit(1)))


def open_batches(state: StateDatabase) -> Sequence[sa.Row[Any]]:
    is_open = JUDGE_BATCHES.c.calls != _NO_CALLS
    return state.read(JUDGE_BATCHES.select().where(is_open).order_by(JUDGE_BATCHES.c.time))


def leftovers(state: StateDatabase) -> Sequence[sa.Row[Any]]:
    """The closed batches that may still have files at the provider."""
    return state.read(JUDGE_BATCHES.select().filter_by(calls=_NO_CALLS))


def entries_of(batch: sa.Row[Any]) -> dict[str, Entry]:
    return msgspec.json.decode(batch.calls, type=dict[str, Entry])


def open_keys(state: StateDatabase) -> set[str]:
    return {key for batch in open_batches(state) for key in entries_of(batch)}
