"""Saved replies, so that nothing is paid for twice. Each is linked to its turns."""

from collections.abc import Collection, Iterable
from datetime import UTC, datetime
from typing import NamedTuple

import sqlalchemy as sa

from quality_pipeline.warehouse.state import StateDatabase, upsert
from quality_pipeline.warehouse.state_tables import JUDGE_REPLIES
from quality_pipeline.warehouse.tombstones import erased

LONGEST_FAILED_REPLY = 100_000
_KEYS_A_QUERY = 5_000


class SavedReply(NamedTuple):
    reply: str  # the response's body, as it came
    problem: str | None  # set when the call ended in an error
    failed_rounds: int
    time: datetime


def saved_replies(
    state: StateDatabase, keys: Collection[str]
) -> dict[str, tuple[SavedReply, set[str]]]:
    """The newest reply for each key that has one, and the turns that it is linked to."""
    found: dict[str, tuple[SavedReply, set[str]]] = {}
    listed, saved = [*keys], JUDGE_REPLIES.c
    for start in range(0, len(listed), _KEYS_A_QUERY):
        query = JUDGE_REPLIES.select().where(saved.key.in_(listed[start : start + _KEYS_A_QUERY]))
        for row in state.read(query.order_by(saved.time)):
            linked = found[row.key][1] if row.key in found else set()
            linked.add(row.turn_key)
            found[row.key] = SavedReply(row.reply, row.problem, row.failed_rounds, row.time), linked
    return found


def new_reply(body: str, problem: str | None, failed_rounds: int) -> SavedReply:
    if problem:
        body, failed_rounds = body[:LONGEST_FAILED_REPLY], failed_rounds + 1
    return SavedReply(body.replace("\0", ""), problem, failed_rounds, datetime.now(UTC))


def save(connection: sa.Connection, key: str, turn_keys: Iterable[str], reply: SavedReply) -> None:
    kept = {*turn_keys}
    kept -= erased(connection, kept).keys()  # while the call was in flight
    rows = [{"key": key, "turn_key": turn_key} | reply._asdict() for turn_key in sorted(kept)]
    upsert(connection, JUDGE_REPLIES, rows)
