"""`sql`."""

from os import PathLike
from pathlib import Path

import polars as pl

from quality_pipeline.warehouse.project import Project
from quality_pipeline.warehouse.query import Queries


def sql(query: str, project: str | PathLike[str] = ".") -> pl.DataFrame:
    """The rows of one read-only query over a project's views, in DuckDB's SQL.

    As with `quality sql`, it can write nothing and open no other file. Raises UsageError for a
    query that is refused or wrong.
    """
    with Queries(Project(Path(project))) as queries:
        return queries.read_only_frame(query)
