"""Brings a Delta table that an earlier release wrote to today's columns.

A new column needs only its line in the catalogue, and starts as null. Anything more is a step in
`STEPS`, under the format that introduces it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from datetime import date
from itertools import starmap

from deltalake import CommitProperties, DeltaTable

from quality_pipeline.lazy_polars import pl
from quality_pipeline.metric_names import FIRST_METRICS, GROUNDEDNESS
from quality_pipeline.warehouse.catalogue import DAILY_AGGREGATES, JUDGED_SCORES, Table
from quality_pipeline.warehouse.data_files import written
from quality_pipeline.warehouse.files import Files

Step = Callable[["pl.DataFrame"], "pl.DataFrame"]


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
    files = Files(root)

    def migrated(path: str, day: date) -> tuple[date, pl.DataFrame]:
        rows = pl.read_parquet(files.read(f"{table.name}/{path}")).with_columns(day=day)
        for step in _steps(table, stored_format):
            rows = step(rows)
        return day, table.conform(rows).drop("day")

    with written(files, table, starmap(migrated, _data_files(delta))) as added:
        delta.create_write_transaction(
            [*added], "overwrite", table.schema, ["day"], commit_properties=properties
        )


def _steps(table: Table, stored_format: int) -> list[Step]:
    return [of[table] for number, of in STEPS.items() if number > stored_format and table in of]


def _data_files(delta: DeltaTable) -> Iterator[tuple[str, date]]:
    listed = pl.DataFrame(delta.get_add_actions(flatten=True))
    return listed.select("path", "partition.day").iter_rows() if listed.height else iter(())
