"""Remembers how an unchanged record was read before, so that its paid score outlives the reading.

A reading is the hash of what a judge sees of a turn. `content_hash` starts with the present one.
If a release or an erasure has changed the reading of a record that its sender has not revised, the
time of that change and the earlier readings follow, with spaces between them.
"""

from datetime import date, datetime

import polars as pl

from quality_pipeline.config import Settings
from quality_pipeline.digests import digest
from quality_pipeline.warehouse.delta import DayMark

_HASH_LENGTH = len(digest())
_SEPARATOR = "-"
HASHES = ("content_hash", "record_hash", "background_hash")


def reading(column: str = "content_hash") -> pl.Expr:
    """The present reading of a turn, or the one that a score was given for."""
    return pl.col(column).str.head(_HASH_LENGTH)


def reread_at(column: str = "content_hash") -> pl.Expr:
    """When the reading last changed; null for a turn that has had only one."""
    written = pl.col(column).str.split_exact(" ", 1).struct[1]
    return written.cast(pl.Int64).cast(pl.Datetime("us", "UTC"))


def is_about_record(score_hash: str) -> pl.Expr:
    """Over scores joined to their turns, whether the view `judged_scores` could show the row.

    Of an earlier reading only scores and errors stand: a skip is free to decide again.
    """
    was_read_so = pl.col("content_hash").str.contains(reading(score_hash), literal=True)
    is_kept = was_read_so & pl.col("judge_status").is_in(["ok", "error"])
    return is_kept | (reading(score_hash) == reading())


def fingerprint_with_markers(settings: Settings, fingerprint: str) -> str:
    """Puts the markers first, so that a day's mark tells a change of them from a new release."""
    return f"{digest(settings.markers)[:4]}{_SEPARATOR}{fingerprint}"


def with_earlier_readings(
    rows: pl.DataFrame,
    stored: pl.DataFrame,
    events: pl.LazyFrame,
    marks: dict[date, DayMark],
    settings: Settings,
    now: datetime,
) -> pl.DataFrame:
    """Adds to fresh `extracted_turns` rows the readings of the stored rows that they replace.

    `events` are the turns' `raw_events`, and `marks` are those of the stored rows.
    """
    before = stored.select("turn_key", "record_hash", "background_hash", before="content_hash")
    rows = rows.join(before, "turn_key", "left", suffix="_before", maintain_order="left")
    # Only a revision changes this hash, and no release or erasure.
    is_unrevised = pl.col("record_hash") == pl.col("record_hash_before")
    kept = pl.when(is_unrevised).then("background_hash_before")
    rows = rows.with_columns(background_hash=pl.coalesce(kept, "background_hash"))
    is_same = reading("before") == reading()
    reread = rows.filter(~is_same)["turn_key"]
    if reread.len():
        reread = _unrevised(
            events.filter(pl.col("turn_key").is_in(reread.implode())), marks, settings
        )
    earlier = pl.col("before").str.replace(r" \d+ ", " ")
    changed = pl.concat_str(reading(), pl.lit(now).dt.epoch("us"), earlier, separator=" ")
    return rows.with_columns(
        content_hash=pl.when(is_same)
        .then("before")
        .when(pl.col("turn_key").is_in(reread.implode()))
        .then(changed)
        .otherwise("content_hash")
    ).drop("before", "record_hash_before", "background_hash_before")


def is_unread(marks: dict[date, DayMark]) -> pl.Expr:
    """Over `raw_events`, whether a record has come since the extraction that left these marks."""
    reached = {day: mark.reached for day, mark in marks.items()}
    read_to = pl.col("day").replace_strict(reached, default=0, return_dtype=pl.Int64)
    return (pl.col("batch") > read_to) & (pl.col("position") >= 0)


def _unrevised(events: pl.LazyFrame, marks: dict[date, DayMark], settings: Settings) -> pl.Series:
    """Whoever changes the markers asks for another reading, and wants that one judged."""
    markers = fingerprint_with_markers(settings, "")
    same_markers = [
        day
        for day, mark in marks.items()
        if mark.fingerprint.startswith(markers) or _SEPARATOR not in mark.fingerprint
    ]
    unrevised = events.filter(pl.col("day").is_in(same_markers))
    found = unrevised.group_by("turn_key").agg(is_revised=is_unread(marks).any())
    return found.filter(~pl.col("is_revised")).collect()["turn_key"]
