"""Gives each turn its conversation and its place in it, from session ids and links."""

from collections.abc import Mapping

import polars as pl

from quality_pipeline.digests import digest
from quality_pipeline.extract.conversations.relinking import IS_REPLY
from quality_pipeline.records import KEY_PREFIX, OWN_CALL_TAG

CONVERSATION = ("app", "conversation_id")
ID_PREFIX = "turn:"  # before its first turn's id, for a conversation with no session id


def conversation_key(app: str | None, conversation_id: str) -> str:
    """A hash of its app and its id, which no turn's key can equal."""
    return KEY_PREFIX + digest(app or None, conversation_id)


def grouped(turns: pl.DataFrame) -> pl.DataFrame:
    """Whole conversations' turns with their links, in order, with `conversation_id` added."""
    linked = turns.filter(pl.col("parent_key").is_in(turns["turn_key"].implode()))
    links = {
        key: (parent, steps)
        for key, parent, steps in linked.select("turn_key", "parent_key", "steps_back").iter_rows()
    }
    roots = pl.DataFrame(
        [(key, *found) for key, found in _roots(links).items()],
        {"turn_key": pl.String, "root": pl.String, "level": pl.Int64},
        orient="row",
    )
    placed = (
        turns.join(roots, "turn_key", "left")
        .with_columns(pl.col("root").fill_null(pl.col("turn_key")), pl.col("level").fill_null(0))
        .sort("level", ~IS_REPLY, "time", "arrival", "turn_key")
        .with_columns(
            session_id=pl.max("session_id").over("root"), first_id=pl.first("turn_id").over("root")
        )
    )
    # Links are surer than times, which may be missing or shuffled. A session goes by time, and
    # where that says nothing, by the length of each turn's history.
    has_session = pl.col("session_id").is_not_null()
    is_timeless = (pl.col("is_undated") & ~pl.col("is_of_transcript")).all().over(*CONVERSATION)
    order = (
        pl.when(~has_session).then("level"),
        pl.when(~is_timeless).then("time"),
        pl.when(has_session).then("depth"),
        IS_REPLY,
    )
    is_ours = pl.col("tags").list.contains(OWN_CALL_TAG)
    name = pl.coalesce("session_id", pl.lit(ID_PREFIX) + pl.col("first_id"))
    return (
        placed.with_columns(conversation_id=pl.when(~is_ours).then(name))
        .sort(*CONVERSATION, *order, "time", "arrival", "turn_key")
        .drop("root", "level", "first_id")
    )


def _roots(links: Mapping[str, tuple[str, int]]) -> dict[str, tuple[str, int]]:
    """For each linked turn, the first of its chain and the exchanges that lie between them."""
    found: dict[str, tuple[str, int]] = {}
    for key in sorted(links):
        chain: dict[str, None] = {}
        while key in links and key not in found and key not in chain:
            chain[key] = None
            key = links[key][0]
        root, level = found.get(key, (key, 0))
        for link in reversed(chain):
            level += links[link][1]
            found[link] = root, level
    return found
