"""Leases let one process at a time, on any host, do a named piece of work.

They save money and repeats. No table's safety rests on them, since a stalled holder may wake.
"""

import os
import secrets
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from quality_pipeline.errors import QualityError
from quality_pipeline.warehouse.state import StateDatabase, insert_missing
from quality_pipeline.warehouse.state_tables import LEASES

LEASE_SECONDS = 60.0
RUN_LEASE = "run "  # followed by the id of a Dagster run

_LONGEST_PAUSE_SECONDS = 0.5
_LAST_RENEWAL_SECONDS = 5.0  # one that a frozen Postgres holds up is left behind


@contextmanager
def lease(state: StateDatabase, name: str, wait_seconds: float) -> Iterator[bool]:
    """Gives False if the wait ran out. A held lease is renewed until the block ends."""
    token, deadline, pause = secrets.token_hex(8), time.monotonic() + wait_seconds, 0.01
    while not _take(state, name, token):
        if time.monotonic() >= deadline:
            yield False
            return
        time.sleep(pause := min(pause * 2, _LONGEST_PAUSE_SECONDS))
    is_ours, released = (LEASES.c.name == name) & (LEASES.c.token == token), threading.Event()

    def renew() -> None:
        while not released.wait(LEASE_SECONDS / 4):
            with suppress(QualityError), state.transaction() as connection:
                connection.execute(LEASES.update().where(is_ours).values(expires_at=_expiry()))

    renewer = threading.Thread(target=renew, daemon=True)
    renewer.start()
    try:
        yield True
    finally:
        released.set()
        with suppress(QualityError), state.transaction() as connection:  # or else it expires
            connection.execute(LEASES.delete().where(is_ours))
        # Or it may hold `state` last, and close SQLite behind the caller's back.
        renewer.join(_LAST_RENEWAL_SECONDS)


def is_held(state: StateDatabase, name: str) -> bool:
    return any(map(_is_live, state.read(LEASES.select().filter_by(name=name))))


def lapsed(state: StateDatabase, prefix: str) -> list[str]:
    """The names of the leases whose holders ended without giving them back."""
    named = state.read(LEASES.select().where(LEASES.c.name.startswith(prefix)))
    return [held.name for held in named if not _is_live(held)]


def _take(state: StateDatabase, name: str, token: str) -> bool:
    held = state.read(LEASES.select().filter_by(name=name))
    if any(map(_is_live, held)):
        return False
    row = {"name": name, "token": token, "host": _host(), "pid": os.getpid()}
    with state.transaction() as connection:
        for old in held:
            connection.execute(
                LEASES.delete().filter_by(name=name, token=old.token, expires_at=old.expires_at)
            )
        insert_missing(connection, LEASES, [row | {"expires_at": _expiry()}])
        return bool(connection.scalar(sa.select(LEASES.c.token).filter_by(name=name)) == token)


def _is_live(held: sa.Row[Any]) -> bool:
    if held.expires_at <= datetime.now(UTC):
        return False
    if held.host != _host():
        return True
    import psutil  # slow to import, and needed only when a lease is taken already

    try:
        return psutil.Process(held.pid).status() != psutil.STATUS_ZOMBIE
    except psutil.Error as error:
        return not isinstance(error, psutil.NoSuchProcess)


def _host() -> str:
    """Containers may share a host's name without seeing each other's processes."""
    namespace = Path("/proc/self/ns/pid")
    return f"{socket.gethostname()} {namespace.stat().st_ino if namespace.exists() else ''}".strip()


def _expiry() -> datetime:
    return datetime.now(UTC) + timedelta(seconds=LEASE_SECONDS)
