"""Works out again the links that some new, changed or removed turns bear on."""

from collections.abc import Callable, Collection
from datetime import date, timedelta

import polars as pl

from quality_pipeline.extract.conversations.links import LONGEST_PAUSE_DAYS, Call, find_links

LINKS = pl.Schema({"turn_key": pl.String, "parent_key": pl.String, "steps_back": pl.Int64})
IS_REPLY = pl.col("is_synthesis") & pl.col("is_complete")
IS_ANSWERED = IS_REPLY & pl.col("failure").is_null()

_FOLLOWS = pl.col("trail").list.last()
_HAS_NO_SESSION = pl.col("session_id").is_null()
_MAY_HAVE_A_PARENT = _FOLLOWS.is_not_null() | ~pl.col("is_answered")


def call_columns(turns: pl.LazyFrame) -> pl.LazyFrame:
    """Of `extracted_turns`, what linking reads."""
    return turns.filter(pl.col("step_hash").is_not_null()).select(
        *("turn_key", "arrival", "app", "user_id", "trail", "depth", "exchange_hash", "step_hash"),
        *("is_undated", "session_id", "day"),
        calls="call_count",
        time=pl.col("time").dt.epoch("us") / 1e6,
        is_answered=IS_ANSWERED,
    )


def new_links(
    changed: pl.DataFrame, linked: Callable[[Collection[date], pl.Expr], pl.DataFrame]
) -> pl.DataFrame:
    """A row of `LINKS` for each turn whose link may differ now, with its day.

    `changed` has the key and day of each turn that is new, changed or removed. `linked` gives
    some days' `call_columns` that meet a condition, with their stored links.
    """
    days, keys = _around({*changed["day"]}, 1, LONGEST_PAUSE_DAYS), changed["turn_key"].implode()
    is_changed = pl.col("turn_key").is_in(keys)
    near = linked(days, is_changed | _MAY_HAVE_A_PARENT)
    touched = near.filter(is_changed | pl.col("parent_key").is_in(keys))
    loose = near.filter(_HAS_NO_SESSION)
    calls = _followers(loose, touched)
    if (steps := _open_steps(loose, touched)).len():
        at_work = linked(days, _HAS_NO_SESSION & pl.col("step_hash").is_in(steps.implode()))
        calls = pl.concat([calls, at_work]).unique("turn_key", maintain_order=True)
    links = {}
    if calls.height:
        wanted = calls["trail"].explode().drop_nulls().unique().implode()
        is_holder = pl.col("exchange_hash").is_in(wanted)
        around = days | _around({*calls["day"]}, LONGEST_PAUSE_DAYS, 1)
        others = linked(around, is_holder | _FOLLOWS.is_in(wanted))
        taken = others.filter("is_answered", steps_back=1).join(calls, "turn_key", "anti")
        links = find_links(_calls(calls), _calls(others.filter(is_holder)), {*taken["parent_key"]})
    rows = pl.DataFrame([(key, *link) for key, link in links.items()], LINKS, orient="row")
    again = pl.concat(part.select("turn_key", "day") for part in (calls, touched)).unique()
    return again.join(rows, "turn_key", "left")


def _followers(calls: pl.DataFrame, touched: pl.DataFrame) -> pl.DataFrame:
    """Those that may continue a touched turn, or that compete with one for an earlier call."""
    exchanges = pl.concat([touched["exchange_hash"], touched["trail"].list.last()]).drop_nulls()
    loose = calls.filter(pl.col("steps_back").ne_missing(1)).select("trail", follows=_FOLLOWS)
    over_a_gap = loose.explode("trail").filter(pl.col("trail").is_in(exchanges.implode()))
    return calls.filter(_FOLLOWS.is_in(pl.concat([exchanges, over_a_gap["follows"]]).implode()))


def _open_steps(calls: pl.DataFrame, touched: pl.DataFrame) -> pl.Series:
    """The hashes of the touched turns' replies that took, or may take, more than one call."""
    steps = calls.filter(~pl.col("is_answered")).join(touched, "step_hash", "semi")["step_hash"]
    return pl.concat([steps, touched.filter(steps_back=0)["step_hash"]])


def _around(days: Collection[date], before: int, after: int) -> set[date]:
    return {day + timedelta(on) for day in days for on in range(-before, after + 1)}


def _calls(rows: pl.DataFrame) -> list[Call]:
    return [*map(Call._make, rows.select(Call._fields).iter_rows())]
