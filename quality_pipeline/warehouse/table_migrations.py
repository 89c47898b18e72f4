"""Brings a Delta table that an earlier release wrote to today's columns.

A new column needs only its line in the catalogue, and starts as null. Anything more is a step in
`STEPS`, under the format that introduces it.
"""

import io
import json
import time
from collections.abc import Callable, Iterator
from datetime import date
from uuid import uuid4

import polars as pl
from deltalake import CommitProperties, DeltaTable
from deltalake.exceptions import CommitFailedError
from deltalake.transaction import AddAction

from quality_pipeline.metric_names import FIRST_METRICS, GROUNDEDNESS
from quality_pipeline.warehouse.catalogue import DAILY_AGGREGATES, JUDGED_SCORES, Table
from quality_pipeline.warehouse.files import Files

Step = Callable[[pl.DataFrame], pl.DataFrame]


def _scores_as_lists(rows: pl.DataFrame) -> pl.DataFrame:
    metrics = (
        pl.struct(metric=pl.lit(name), value=name, explanation=pl.lit(None, pl.String))
        for name in FIRST_METRICS
    )
    return rows.with_columns(scorer=pl.lit(GROUNDEDNESS), metrics=pl.concat_list(metrics))


def _sums_as_lists(rows: pl.DataFrame) -> pl.DataFrame:
    metrics = (
        pl.struct(
            scorer=pl.lit(GROUNDEDNESS),
            metric=pl.lit(name),
            version="judge_version",
            n=f"{name}_n",
            mean=f"{name}_mean",
            squares=f"{name}_squares",
            skipped=pl.col("skipped") + pl.col("graded") - pl.col(f"{name}_n"),
            errors="errors",
            last_time="last_graded_time",
        )
        for name in FIRST_METRICS
    )
    return rows.with_columns(metrics=pl.concat_list(metrics))


STEPS: dict[int, dict[Table, Step]] = {
    2: {JUDGED_SCORES: _scores_as_lists, DAILY_AGGREGATES: _sums_as_lists},
}


def is_outdated(delta: DeltaTable, table: Table, stored_format: int) -> bool:
    names = [field.name for field in delta.schema().fields]
    return names != table.schema.names or bool(_steps(table, stored_format))


def migrate(
    root: str, delta: DeltaTable, table: Table, stored_format: int, properties: CommitProperties
) -> None:
    """Writes each file anew, and then swaps them all in one commit. A kill changes nothing.

    Raises CommitFailedError if another writer got there first.
    """
    files, added = Files(root), list[AddAction]()
    try:
        for path, day in _data_files(delta):
            rows = pl.read_parquet(files.read(f"{table.name}/{path}")).with_columns(day=day)
            for step in _steps(table, stored_format):
                rows = step(rows)
            added.append(_written(files, table, day, table.conform(rows)))
        delta.create_write_transaction(
            [*added], "overwrite", table.schema, ["day"], commit_properties=properties
        )
    except CommitFailedError:
        # These hold text, and an erasure may already have swept the folder.
        for action in added:
            files.delete(f"{table.name}/{action.path}")
        raise


def _steps(table: Table, stored_format: int) -> list[Step]:
    return [of[table] for number, of in STEPS.items() if number > stored_format and table in of]


def _data_files(delta: DeltaTable) -> Iterator[tuple[str, date]]:
    listed = pl.DataFrame(delta.get_add_actions(flatten=True))
    return listed.select("path", "partition.day").iter_rows() if listed.height else iter(())


def _written(files: Files, table: Table, day: date, rows: pl.DataFrame) -> AddAction:
    content, path = io.BytesIO(), f"day={day}/part-{uuid4()}.zstd.parquet"
    rows.drop("day").write_parquet(content, compression_level=1, statistics=False)
    files.write(f"{table.name}/{path}", content.getvalue())
    figures = {
        "numRecords": rows.height,
        "minValues": {"batch": rows["batch"].min()},
        "maxValues": {"batch": rows["batch"].max()},
        "nullCount": {"batch": 0},
    }
    size, now = content.getbuffer().nbytes, int(time.time() * 1000)
    return AddAction(path, size, {"day": day.isoformat()}, now, True, json.dumps(figures))
