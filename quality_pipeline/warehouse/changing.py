"""Changes to a Delta table from outside its stage, such as deleting rows."""

from collections.abc import Callable, Collection, Mapping
from datetime import date

import polars as pl
from msgspec.structs import replace

from quality_pipeline.warehouse.catalogue import Table
from quality_pipeline.warehouse.delta import (
    ConflictError,
    DayMark,
    StoredTable,
    among,
    among_turns,
    contended_attempts,
)
from quality_pipeline.warehouse.project import Project

_MOST_KEYS = 200


def change(project: Project, table: Table, commit: Callable[[StoredTable], None]) -> None:
    """Calls `commit` on the newest version until no other writer is in its way."""
    for _ in contended_attempts(table):
        try:
            commit(project.open(table))
            return
        except ConflictError:
            continue


def erase_rows(project: Project, table: Table, turn_keys: Collection[str] = ()) -> None:
    """Deletes the turns' rows, and makes every writer that is at work on the table start over."""

    def commit(stored: StoredTable) -> None:
        marks, rows = {}, None
        if turn_keys:
            found = keyed(stored, turn_keys).select("turn_key", "day").unique().collect()
            if marks := _touched(stored, {*found["day"]}):
                rows = among_turns(marks, found["turn_key"])
        stored.erasures += 1
        stored.commit(table.empty(), marks, replace=rows, exclusive=True)

    change(project, table, commit)


def replace_rows(
    stored: StoredTable,
    old: pl.DataFrame,
    new: pl.DataFrame,
    marks: Mapping[date, DayMark],
    *,
    exclusive: bool = False,
) -> None:
    """One commit that takes away the rows of `old` (turn_key, day), and adds `new`."""
    days = {*old["day"].unique()}
    if old.height > _MOST_KEYS:  # too many for a predicate, so whole days are written again
        kept = stored.scan(days).join(old.lazy(), "turn_key", "anti").collect()
        new = pl.concat(map(stored.table.conform, (kept, new)))
        replaced: str | None = among("day", days)
    else:  # only the files that hold them are, and those are mostly the newest
        replaced = among_turns(days, old["turn_key"]) if days else None
    touched = {day: stored.marks[day] for day in days} | dict(marks)
    stored.commit(new, touched, replace=replaced, exclusive=exclusive)


def keyed(stored: StoredTable, turn_keys: Collection[str]) -> pl.LazyFrame:
    return stored.scan().filter(pl.col("turn_key").is_in([*turn_keys]))


def touch(project: Project, table: Table, days: Collection[date]) -> None:
    """Puts the stages that read these days behind."""
    if days:
        change(project, table, lambda stored: stored.commit(table.empty(), _touched(stored, days)))


def make_due(project: Project, table: Table, days: Collection[date]) -> None:
    """Has the table's own stage look at these days again, unless they are sealed."""

    def commit(stored: StoredTable) -> None:
        marks = {day: stored.marks.get(day, DayMark()) for day in days}
        if due := {
            day: replace(mark, not_before=0) for day, mark in marks.items() if not mark.sealed
        }:
            stored.commit(table.empty(), due)

    if days:
        change(project, table, commit)


def seal(
    project: Project,
    table: Table,
    days: Collection[date],
    keep: Callable[[StoredTable], pl.DataFrame] | None = None,
) -> None:
    """No stage works these days out again. With `keep`, their rows become the ones it gives."""

    def commit(stored: StoredTable) -> None:
        marks = {
            day: replace(stored.marks.get(day, DayMark()), not_before=None, sealed=True)
            for day in days
        }
        if keep:
            stored.commit(keep(stored), marks, replace=among("day", days))
        elif any(stored.marks.get(day) != mark for day, mark in marks.items()):
            stored.commit(table.empty(), marks)

    change(project, table, commit)


def _touched(stored: StoredTable, days: Collection[date]) -> dict[date, DayMark]:
    marks = {day: stored.marks.get(day, DayMark()) for day in days}
    return {day: replace(mark, batch=mark.batch + 1) for day, mark in marks.items()}
