"""CSV, TSV, xlsx and Parquet, a row at a time."""

from collections.abc import Iterator

from quality_pipeline.config import Settings
from quality_pipeline.formats.containers.entries import Entry
from quality_pipeline.formats.containers.tables.date_order import with_date_order
from quality_pipeline.formats.containers.tables.delimited import delimited_entries
from quality_pipeline.formats.containers.tables.opening import Opener
from quality_pipeline.formats.containers.tables.parquet import parquet_entries
from quality_pipeline.formats.containers.tables.workbook import workbook_entries


def read_delimited(opener: Opener, settings: Settings) -> Iterator[Entry]:
    return with_date_order(lambda: delimited_entries(opener, settings), settings)


def read_workbook(opener: Opener, settings: Settings) -> Iterator[Entry]:
    return with_date_order(lambda: workbook_entries(opener, settings), settings)


def read_parquet(opener: Opener, settings: Settings) -> Iterator[Entry]:
    return with_date_order(lambda: parquet_entries(opener, settings), settings)
