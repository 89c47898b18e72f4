"""Parquet, a batch of rows at a time."""

from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from quality_pipeline.config import Settings
from quality_pipeline.errors import RecordError, describe
from quality_pipeline.formats.containers import entries
from quality_pipeline.formats.containers.entries import CHUNK_BYTES, Entry, oversized
from quality_pipeline.formats.containers.python_values import as_json_value
from quality_pipeline.formats.containers.tables.header import Header, is_blank
from quality_pipeline.formats.containers.tables.opening import Opener, seekable
from quality_pipeline.formats.records.fields import BYTES, EVENT_FIELDS

_BATCH_ROWS = 128
_BATCH_BYTES = 16 * 2**20


def parquet_entries(opener: Opener, settings: Settings) -> Iterator[Entry]:
    from pyarrow.parquet import ParquetFile

    with seekable(opener) as stream:
        try:
            file = ParquetFile(stream, buffer_size=CHUNK_BYTES, pre_buffer=False)
            yield from _entries(file, settings)
        except (pa.ArrowException, OSError, ValueError) as error:
            raise RecordError(f"the Parquet file is damaged or cut: {describe(error)}") from None


def _entries(file: Any, settings: Settings) -> Iterator[Entry]:
    names = [name for name in file.schema_arrow.names if name != "__index_level_0__"]
    header = Header(names, settings.columns)
    line = 0
    for index in range(file.num_row_groups):
        group = file.metadata.row_group(index)
        row_bytes = max(group.total_byte_size // max(group.num_rows, 1), 1)
        if row_bytes > entries.MAX_RECORD_BYTES:
            yield oversized(line + 1)
            line += group.num_rows
            continue
        size = max(min(_BATCH_ROWS, _BATCH_BYTES // row_bytes), 1)
        for batch in file.iter_batches(size, [index], names, use_threads=False):
            for cells in _rows(batch):
                line += 1
                if isinstance(cells, RecordError):
                    yield Entry(line, cells)
                elif not all(map(is_blank, cells)):
                    yield _entry(line, cells, header)


def _rows(batch: Any) -> Iterator[tuple[object, ...] | RecordError]:
    """A batch that holds a bad row is read again in halves."""
    try:
        if batch.nbytes > entries.MAX_RECORD_BYTES:
            raise RecordError(str(oversized(0).value))
        columns = [
            column.cast(_in_microseconds(column.type), safe=False).to_pylist(
                maps_as_pydicts="strict"
            )
            for column in batch.columns
        ]
    except (ValueError, OverflowError, KeyError) as error:
        if batch.num_rows <= 1:
            yield RecordError(describe(error))
        else:
            yield from _rows(batch.slice(0, batch.num_rows // 2))
            yield from _rows(batch.slice(batch.num_rows // 2))
    else:
        yield from zip(*columns, strict=True)


def _in_microseconds(kind: Any) -> Any:
    """Python's own times hold no nanoseconds."""
    if pa.types.is_timestamp(kind):
        return pa.timestamp("us", kind.tz and "UTC")
    if pa.types.is_duration(kind):
        return pa.duration("us")
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(_in_microseconds(field.type)) for field in kind])
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        return pa.large_list(_in_microseconds(kind.value_type))
    return kind


def _entry(line: int, cells: tuple[object, ...], header: Header) -> Entry:
    row = header.record(cells)
    for field, name in header.naming.sources.items():
        # Some writers do not mark their text as text.
        if isinstance(row.get(name), bytes) and EVENT_FIELDS.get(field) is not BYTES:
            try:
                row[name] = row[name].decode()
            except UnicodeDecodeError:
                if field in ("question", "answer", "request", "response"):
                    return Entry(line, RecordError(f"column `{name}` is not UTF-8 text"))
    return Entry(line, as_json_value(row))
