"""What the steps of one run on several hosts pass to each other: rows, and reports.

Both can hold conversation text, so they wait in the warehouse and never in Dagster or Redis. Rows
are only an offer: the step that commits checks them, and works out those that are missing.
"""

import io
import secrets
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import msgspec
import polars as pl

from quality_pipeline.llm_state import LlmState
from quality_pipeline.progress import Progress
from quality_pipeline.warehouse.files import Files

SHARD_FOLDER = "_handover"

_BASIS = "basis"  # a hash of a turn's row in `due`, which says what its rows were made from


class Shard(NamedTuple):
    number: int
    of: int

    def holds(self, column: str) -> pl.Expr:
        return pl.col(column).hash() % self.of == self.number


class _Report(msgspec.Struct):
    counts: dict[str, int]
    deferred: dict[str, int]
    notes: list[str]
    halt: tuple[str, int] | None
    refused_parameters: set[str]


class ShardResults:
    def __init__(self, warehouse: str, run_id: str, *folders: str) -> None:
        self._files = Files(warehouse)
        self._folder = "/".join([SHARD_FOLDER, run_id, *folders])

    def offer(self, rows: pl.DataFrame, due: pl.DataFrame) -> None:
        """`due` has a row for each turn, or turn and scorer, with all that its rows depend on."""
        content = io.BytesIO()
        rows.join(_bases(due), _keys(due)).write_parquet(content, compression_level=1)
        self._write("parquet", content.getvalue())

    def offered(self, due: pl.DataFrame) -> Iterator[pl.DataFrame]:
        """In batches, the rows that were made from what is due now; no turn comes twice."""
        wanted = _bases(due)
        for content in self._contents("parquet") if due.height else ():
            rows = pl.read_parquet(content).join(wanted, [*_keys(due), _BASIS], "semi")
            wanted = wanted.join(rows, _keys(due), "anti")
            if rows.height:
                yield rows.drop(_BASIS)

    def not_offered(self, due: pl.DataFrame) -> pl.DataFrame:
        for rows in self.offered(due):
            due = due.join(rows, _keys(due), "anti")
        return due

    def report(self, progress: Progress, llm: LlmState) -> None:
        report = _Report(
            *(progress.counts, progress.deferred, progress.notes),
            *(llm.halt, llm.refused_parameters),
        )
        self._write("json", msgspec.json.encode(report))

    def add_reports(self, progress: Progress, llm: LlmState) -> int:
        """Adds what the other steps reported, and gives the number of their reports."""
        reports = [msgspec.json.decode(found, type=_Report) for found in self._contents("json")]
        for report in reports:
            progress.counts.update(report.counts)
            progress.deferred += Counter(report.deferred)
            progress.notes += [note for note in report.notes if note not in progress.notes]
            llm.halt = llm.halt or report.halt
            llm.refused_parameters |= report.refused_parameters
        return len(reports)

    def remove(self) -> None:
        self._files.remove(self._folder)

    def _write(self, kind: str, content: bytes) -> None:
        self._files.write(f"{self._folder}/{secrets.token_hex(8)}.{kind}", content)

    def _contents(self, kind: str) -> Iterator[bytes]:
        paths = (path for path in self._files.sizes(self._folder) if path.endswith(kind))
        return map(self._files.read, paths)


def _bases(due: pl.DataFrame) -> pl.DataFrame:
    return due.select(*_keys(due), due.hash_rows().alias(_BASIS))


def _keys(due: pl.DataFrame) -> list[str]:
    return [name for name in ("turn_key", "scorer") if name in due]
