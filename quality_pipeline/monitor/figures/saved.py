"""Files with what the rules read of each busy day, so that a run reads only changed days anew.

A file's name says what it was made from, so one that is out of date is never read. They hold ids
and labels, so erasure and the nightly upkeep delete them all. The hourly sweep deletes old ones.
"""

import io
from collections.abc import Collection, Mapping
from datetime import date
from functools import cache
from pathlib import Path
from typing import Any, Self

import polars as pl

from quality_pipeline.digests import digest
from quality_pipeline.packaged import packaged_path
from quality_pipeline.warehouse.catalogue import (
    CAUSES,
    EXTRACTED_TURNS,
    JUDGED_SCORES,
    TURN_TOPICS,
    Table,
)
from quality_pipeline.warehouse.delta import ConflictError, StoredTable
from quality_pipeline.warehouse.files import FIGURES_FOLDER, Files
from quality_pipeline.warehouse.project import Project
from quality_pipeline.warehouse.query import Queries
from quality_pipeline.warehouse.state_tables import TOPICS

BUSY_DAY_TURNS = 2_000  # with fewer, a day's own queries cost more than they save

_SOURCES = (EXTRACTED_TURNS, TURN_TOPICS, JUDGED_SCORES, CAUSES)


def are_worth_saving(queries: Queries, days: Collection[date]) -> bool:
    """Not on S3, which DuckDB cannot read without a download."""
    turns = queries.snapshots(_SOURCES)[EXTRACTED_TURNS]
    counts = [count for day, count in turns.row_counts().items() if day in days]
    return not turns.is_remote and bool(counts) and sum(counts) >= BUSY_DAY_TURNS * len(counts)


class SavedFigures:
    """Runs queries day by day, unless their rows are saved. Each must read its own day alone.

    On leaving, it raises ConflictError if another run or an erasure has deleted one of its files.
    """

    def __init__(self, project: Project, queries: Queries, days: Collection[date]) -> None:
        self._project, self._queries = project, queries
        self._prefixes = _prefixes(project, queries.snapshots(_SOURCES), days)
        self._kept: dict[str, dict[date, str]] = {}
        self._basis = ""  # a hash of the kept queries, which later ones may read
        self._used: list[str] = []
        self._written: set[date] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        is_whole = all(Path(path).exists() for path in self._used)
        if self._written:
            self._delete_outdated()
        if not is_whole:
            raise ConflictError("another run has changed the days that the rules read")

    def keep(self, name: str, **parameters: Any) -> None:
        """As `Queries.keep`."""
        self._kept[name] = self._saved(name, parameters)
        self._basis = digest(self._basis, name, parameters)
        self._queries.keep_files(name, [*self._kept[name].values()])

    def frame(self, name: str, **parameters: Any) -> pl.DataFrame:
        paths = [*self._saved(name, parameters).values()]
        return pl.read_parquet(paths, hive_partitioning=False, glob=False)

    def _saved(self, name: str, parameters: Mapping[str, Any]) -> dict[date, str]:
        root, paths = self._project.warehouse, {}
        for day, prefix in self._prefixes.items():
            file = f"{prefix}-{digest(self._basis, name, parameters)}.parquet"
            paths[day] = f"{root}/{file}"
            if not Path(paths[day]).exists():
                self._written.add(day)
                Files(root).write(file, self._worked_out(day, name, parameters))
            self._used.append(paths[day])
        return paths

    def _worked_out(self, day: date, name: str, parameters: Mapping[str, Any]) -> bytes:
        content = io.BytesIO()
        with self._queries.of_days([day]) as own:
            for earlier, paths in self._kept.items():
                own.keep_files(earlier, [paths[day]])
            own.frame(name, **parameters).write_parquet(
                content, compression="lz4", statistics=False
            )
        return content.getvalue()

    def _delete_outdated(self) -> None:
        """After the writes, so that either an erasure or this run deletes an erased turn."""
        project = self._project
        current = _prefixes(project, {t: project.open(t) for t in _SOURCES}, self._written)
        for day in self._written:
            for path in Files(project.warehouse).sizes(f"{FIGURES_FOLDER}/{day}"):
                if day not in current or not path.startswith(current[day]):
                    Path(project.warehouse, path).unlink(missing_ok=True)


def _prefixes(
    project: Project, tables: Mapping[Table, StoredTable], days: Collection[date]
) -> dict[date, str]:
    """For each of the days that has turns, the start of its files' paths in the warehouse."""
    merged = {row.topic_id: row.merged_into for row in project.state.read(TOPICS.select())}
    placed = tables[TURN_TOPICS].scan(days).group_by("day").agg(pl.col("topic_id").unique())
    topics = {
        day: [(topic, merged[topic]) for topic in sorted(merged.keys() & ids)]
        for day, ids in placed.collect().iter_rows()
    }
    found = {}
    for day in sorted(tables[EXTRACTED_TURNS].row_counts().keys() & days):
        # A table's files never change, and no two have one name.
        names = sorted(Path(path).name for t in _SOURCES for path in tables[t].files([day]))
        found[day] = f"{FIGURES_FOLDER}/{day}/{digest(_code(), names, topics.get(day))}"
    return found


@cache
def _code() -> str:
    return digest([path.read_text("utf-8") for path in sorted(packaged_path("sql").rglob("*.sql"))])
