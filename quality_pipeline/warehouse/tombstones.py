"""Hashes of what has been erased. They keep it out, and an unfinished one is an erasure to resume.

A tombstone is a `turn_key`, a `subject`, a `mention`, an `edit`, or one of `ingest/repeats/`.
"""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from datetime import UTC, datetime
from typing import Literal

import sqlalchemy as sa

from quality_pipeline.digests import digest
from quality_pipeline.errors import NotFoundError
from quality_pipeline.warehouse.state import StateDatabase, insert_missing, upsert
from quality_pipeline.warehouse.state_tables import TOMBSTONES

IdKind = Literal["user_id", "session_id", "turn_id"]
# Gives those of the hashes that are tombstones, each with the time of its erasure.
Lookup = Callable[[Iterable[str]], dict[str, datetime]]

_HASHES_A_QUERY = 5_000
_EDIT = "edit "
# A write that changes nothing takes the lock that `bury` waits for, on both databases.
_TAKE_LOCK = TOMBSTONES.delete().where(sa.false())
_ANY = sa.select(TOMBSTONES.c.hash).limit(1)
# How an id can stand in a line that could not be read: as a word, a quoted value or a cell.
_ID_SHAPES = [*map(re.compile, (r"[\w-]+", r"[\w@.+|-]+", r"[^\"\\]+", r"[^\"'\\,;\t\n={}]+"))]
_ESCAPE = re.compile(r"\\+u([0-9a-fA-F]{4})|\\+(/)")


def subject(kind: IdKind, app: str | None, name: str) -> str:
    """The app None stands for every app, and "" for turns that were logged without one."""
    return digest(kind, app, name)


def mention(name: str) -> str:
    return digest("mention", name)


def edit(key: str) -> str:
    """For a turn that stays, but loses its copy of an erased one; or a conversation that does."""
    return _EDIT + key


def edited_keys(hashes: Iterable[str]) -> set[str]:
    return {hashed.removeprefix(_EDIT) for hashed in hashes if hashed.startswith(_EDIT)}


def of_turn(turn_key: str, app: str | None, turn_id: str) -> list[str]:
    return [turn_key, subject("turn_id", app or "", turn_id), mention(turn_id)]


def turn_reference(app: str | None, turn_id: str) -> str:
    """The tombstone that covers a turn named by its id. None: its app is not known."""
    return mention(turn_id) if app is None else subject("turn_id", app, turn_id)


def mentions_in(text: str) -> set[str]:
    plain = _ESCAPE.sub(lambda found: found[2] or chr(int(found[1], 16)), text)
    plain = plain.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    words = {word.strip(" .\r\n") for shape in _ID_SHAPES for word in shape.findall(plain)}
    return {*map(mention, words)}


def bury(state: StateDatabase, hashes: Collection[str]) -> None:
    """Starts an erasure. On return, every writer that missed these tombstones has committed."""
    rows = [{"hash": h, "time": datetime.now(UTC), "is_finished": False} for h in hashes]
    with state.transaction() as connection:
        if connection.dialect.name == "postgresql":
            connection.exec_driver_sql(f"lock table {TOMBSTONES.name} in exclusive mode")
        upsert(connection, TOMBSTONES, rows)


def remember(state: StateDatabase, hashes: Collection[str]) -> None:
    """For what was kept out, and so needs no erasure."""
    rows = [{"hash": h, "time": datetime.now(UTC), "is_finished": True} for h in hashes]
    with state.transaction() as connection:
        insert_missing(connection, TOMBSTONES, rows)


def unfinished(state: StateDatabase) -> dict[str, datetime]:
    return {
        row.hash: row.time for row in state.read(TOMBSTONES.select().filter_by(is_finished=False))
    }


def finish(state: StateDatabase, hashes: Iterable[str]) -> None:
    with state.transaction() as connection:
        for part in _parts(hashes):
            done = TOMBSTONES.update().where(TOMBSTONES.c.hash.in_(part))
            connection.execute(done.values(is_finished=True))


def last_erasure(state: StateDatabase) -> datetime | None:
    return next((time for (time,) in state.read(sa.select(sa.func.max(TOMBSTONES.c.time)))), None)


def any_erased(connection: sa.Connection) -> bool:
    """No erasure starts between this answer and the end of the caller's transaction."""
    connection.execute(_TAKE_LOCK)
    return connection.scalar(_ANY) is not None


def erased(connection: sa.Connection, hashes: Iterable[str]) -> dict[str, datetime]:
    """A `Lookup`, whose answer holds until the caller's transaction ends."""
    if not any_erased(connection):
        return {}
    queries = (TOMBSTONES.select().where(TOMBSTONES.c.hash.in_(part)) for part in _parts(hashes))
    return {row.hash: row.time for query in queries for row in connection.execute(query)}


def without_erased(
    connection: sa.Connection, turns: list[tuple[str | None, str]]
) -> list[tuple[str | None, str]]:
    """Of (app, turn_id) pairs."""
    found = erased(connection, (turn_reference(app or "", name) for app, name in turns))
    return [t for t in turns if turn_reference(t[0] or "", t[1]) not in found] if found else turns


def refuse_if_erased(connection: sa.Connection, tombstone: str, kind: str = "turn") -> None:
    if erased(connection, [tombstone]):
        raise NotFoundError(f"that {kind} has been erased, so nothing is stored about it.")


def stored_lookup(state: StateDatabase) -> Lookup:
    def look_up(hashes: Iterable[str]) -> dict[str, datetime]:
        wanted = {*hashes}  # before the lock is taken
        with state.transaction() as connection:
            return erased(connection, wanted)

    return look_up


def listed_lookup(listed: set[str]) -> Lookup:
    """Knows only these tombstones, which cover records of any time."""
    return lambda asked: dict.fromkeys(listed.intersection(asked), datetime.max.replace(tzinfo=UTC))


def _parts(hashes: Iterable[str]) -> Iterator[Sequence[str]]:
    listed = [*{*hashes}]
    return (listed[n : n + _HASHES_A_QUERY] for n in range(0, len(listed), _HASHES_A_QUERY))
