"""Writes a table's Parquet files, for a commit that lists them itself.

Delta's own writer takes 3 MB for each day of a commit, and twice as long over a small one.
"""

from __future__ import annotations

import io
import json
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import date
from uuid import uuid4

from deltalake.exceptions import CommitFailedError
from deltalake.transaction import AddAction

from quality_pipeline.lazy_polars import pl
from quality_pipeline.warehouse.catalogue import Table
from quality_pipeline.warehouse.files import Files


@contextmanager
def written(
    files: Files, table: Table, parts: Iterable[tuple[date, pl.DataFrame]]
) -> Iterator[list[AddAction]]:
    """A file for each day's rows, which lack that column. A refused commit has them deleted."""
    added = [_write(files, table, day, rows) for day, rows in parts]
    try:
        yield added
    except CommitFailedError:
        # These hold text, and an erasure may already have swept the folder.
        for action in added:
            files.delete(f"{table.name}/{action.path}")
        raise


def _write(files: Files, table: Table, day: date, rows: pl.DataFrame) -> AddAction:
    content, path = io.BytesIO(), f"day={day}/part-{uuid4()}.zstd.parquet"
    rows.write_parquet(content, compression_level=1, statistics=False)
    files.write(f"{table.name}/{path}", content.getvalue())
    figures = {
        "numRecords": rows.height,
        "minValues": {"batch": rows["batch"].min()},
        "maxValues": {"batch": rows["batch"].max()},
        "nullCount": {"batch": 0},
    }
    size, now = content.getbuffer().nbytes, int(time.time() * 1000)
    return AddAction(path, size, {"day": day.isoformat()}, now, True, json.dumps(figures))
