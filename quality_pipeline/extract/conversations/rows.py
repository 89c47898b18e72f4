"""`extracted_turns` rows to `conversations` rows."""

from collections.abc import Callable, Iterator, Sequence
from datetime import timedelta
from itertools import groupby

import polars as pl

from quality_pipeline.config import Settings
from quality_pipeline.digests import digest
from quality_pipeline.extract.conversations.dialogue import (
    dialogue_turns,
    with_places,
)
from quality_pipeline.extract.conversations.grouping import CONVERSATION, conversation_key, grouped
from quality_pipeline.extract.conversations.relinking import IS_REPLY, call_columns, new_links
from quality_pipeline.extract.readings import reading
from quality_pipeline.extract.rows import turns_of
from quality_pipeline.extract.selection import is_selected
from quality_pipeline.records import Signal
from quality_pipeline.warehouse.catalogue import CONVERSATIONS
from quality_pipeline.warehouse.delta import in_batches

# The columns of `extracted_turns` that are read for every turn at once. None holds its text.
FACTS = (
    *("turn_key", "turn_id", "app", "day", "time", "arrival", "session_id", "batch", "size"),
    *("surface", "model", "prompt_version", "tags", "cost_usd", "outcome", "is_closing"),
    *("is_synthesis", "is_complete", "failure", "tool_outcomes", "call_count"),
    *("depth", "step_hash", "is_undated", "is_of_transcript", "record_hash", "content_hash"),
    pl.col("own_scores").is_not_null().alias("has_own_scores"),
)
_TEXTS = ("question", "answer", "decision", "parse_ok", "remarks", "tool_calls", "planned_calls")
# What a first turn's record says of the time before the log begins.
_BACKGROUND = ("history", "earlier_tool_calls")

# Gives `turn_key` and these columns for some rows of `FACTS`.
Read = Callable[[pl.DataFrame, Sequence[str]], pl.DataFrame]


def conversation_rows(turns: pl.DataFrame, read: Read, settings: Settings) -> pl.DataFrame:
    """A row for each turn of whole conversations, given their `FACTS`, links and stored signals."""
    placed = with_places(grouped(turns))
    shown = placed.drop_nulls("rank")
    found = pl.concat([_no_signals(), *(_signals(part, read) for part in _parts(shown))])
    rows = placed.join(found, "turn_key", "left", suffix="_found", maintain_order="left")
    rows = rows.with_columns(
        turn_signals=pl.when(pl.col("rank").is_not_null()).then(_kept_signals())
    )
    wholes = _wholes(rows.drop_nulls("conversation_id"), settings)
    keys = wholes.select(*CONVERSATION, "conversation_key")
    own = rows.drop(
        "surface", "model", "prompt_version", "tags", "cost_usd", "size", "content_hash"
    )
    return CONVERSATIONS.conform(
        own.join(keys, CONVERSATION, "left", nulls_equal=True).join(
            wholes.drop(keys.columns), "turn_key", "left"
        )
    )


def conversations_among(turns: pl.DataFrame, settings: Settings) -> pl.DataFrame:
    """The rows for whole `extracted_turns` rows that are in memory, with no others before them."""
    unlinked = {"parent_key": pl.lit(None, pl.String), "steps_back": pl.lit(None, pl.Int64)}
    calls = call_columns(turns.lazy()).with_columns(**unlinked).collect()
    links = new_links(turns, lambda days, which: calls.filter(which, pl.col("day").is_in([*days])))
    facts = turns.select(FACTS).join(links.drop("day"), "turn_key", "left")

    def read(wanted: pl.DataFrame, columns: Sequence[str]) -> pl.DataFrame:
        return turns.select("turn_key", *columns).join(wanted, "turn_key", "semi")

    return conversation_rows(facts.join(_no_signals(), "turn_key", "left"), read, settings)


def _kept_signals() -> pl.Expr:
    """Once a turn's text has expired, the signals that were found with it in view still stand."""
    found, stored = pl.col("turn_signals_found"), pl.col("turn_signals")
    is_last = pl.col("rank") == pl.max("rank").over(CONVERSATION)
    lasting = stored.list.filter(pl.element().struct["name"] != "ended_unanswered")
    kept = pl.when(is_last).then(stored).otherwise(lasting)
    is_whole = pl.col("has_text").all().over(CONVERSATION)
    return (
        pl.when(is_whole).then(found).otherwise(pl.coalesce(kept, pl.when("has_text").then(found)))
    )


def _no_signals() -> pl.DataFrame:
    return CONVERSATIONS.empty().select("turn_key", "turn_signals", has_text=pl.lit(True))


def _parts(turns: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """Whole conversations, a bounded number of turns at a time, near each other in the table."""
    sizes = turns.group_by(CONVERSATION).agg(pl.sum("size"), pl.min("day", "batch"))
    for part in in_batches(sizes.sort("day", "batch")):
        yield turns.join(part, CONVERSATION, "semi", nulls_equal=True, maintain_order="left")


def _signals(turns: pl.DataFrame, read: Read) -> pl.DataFrame:
    from quality_pipeline.extract.signals import find_signals  # slow to import

    facts = turns.select("turn_key", "rank", "keeps_plan", "is_synthesis", "is_complete", "failure")
    rows = facts.join(read(turns, _TEXTS), "turn_key", "left", maintain_order="left")
    dialogue, keys = dialogue_turns(rows.drop("turn_key")), rows["turn_key"].to_list()
    if (openings := turns.filter(pl.col("depth") > 0, rank=0)).height:
        before, places = read(openings, _BACKGROUND), {key: at for at, key in enumerate(keys)}
        for key, known in zip(before["turn_key"], turns_of(before), strict=True):
            first = dialogue[places[key]]
            first.history, first.earlier_tool_calls = known.history, known.earlier_tool_calls
    starts = rows["rank"].eq(0).arg_true().to_list()
    found: list[list[Signal] | None] = [None] * len(keys)
    for start, end in zip(starts, [*starts[1:], len(keys)], strict=True):
        signals = find_signals(dialogue[start:end])
        for place, of_turn in groupby(signals, lambda signal: signal.turn):
            found[start + place] = [*of_turn]
    return CONVERSATIONS.frame({"turn_key": keys, "turn_signals": found}).with_columns(
        has_text=rows["tool_calls"].is_not_null()
    )


def _wholes(turns: pl.DataFrame, settings: Settings) -> pl.DataFrame:
    """What is known of each conversation as a whole, under the key of its first reply."""
    first = ("turn_key", "surface", "model", "prompt_version")
    names = pl.col("turn_signals").list.eval(pl.element().struct["name"])
    quiet = timedelta(minutes=settings.conversations.quiet_minutes)
    is_shown = pl.col("rank").is_not_null()
    wholes = (
        turns.with_columns(
            names=names,
            order=pl.coalesce("position", pl.col("rank") + 2**32, 2**40),
            is_selected=is_selected(settings.select) | ~is_shown,
            is_closing=pl.when(is_shown).then(pl.col("is_closing").fill_null(False)),
            is_reply=IS_REPLY,
            number=reading().str.head(10).str.to_integer(base=16),
        )
        .group_by(CONVERSATION, maintain_order=True)
        .agg(
            pl.col(first).get(pl.col("order").arg_min()),
            pl.sum("size"),
            pl.all("is_selected"),
            started_at=pl.min("time"),
            ended_at=pl.max("time"),
            is_closing=pl.col("is_closing").drop_nulls().last()
            | pl.col("is_closing").filter("is_reply").last(),
            scored_in=pl.col("turn_key").filter("is_of_transcript", "has_own_scores").last(),
            turns=pl.sum("is_reply"),
            signals=pl.col("names").explode().drop_nulls().unique().sort(),
            tags=pl.col("tags").explode().drop_nulls().unique().sort(),
            logged_outcome=pl.col("outcome").drop_nulls().last(),
            cost_usd=pl.when(pl.count("cost_usd") > 0).then(pl.sum("cost_usd")),
            evidence_hash=pl.sum("number") + pl.col("names").list.len().sum(),
            keys="turn_key",
            records="record_hash",
        )
    )
    named = wholes.select(CONVERSATION).iter_rows()
    contents = wholes.select("keys", "records").iter_rows()
    return wholes.drop("keys", "records", "is_closing").with_columns(
        closes_at=pl.when(wholes["is_closing"])
        .then("started_at")
        .otherwise(pl.col("ended_at") + quiet),
        conversation_key=pl.Series([conversation_key(*name) for name in named], dtype=pl.String),
        content_hash=pl.Series([digest(*content) for content in contents], dtype=pl.String),
    )
