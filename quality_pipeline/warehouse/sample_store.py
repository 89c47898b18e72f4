"""The recorder's bounded, disposable store. It runs in the user's process, so imports are light."""

import secrets
import sqlite3
import time
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

SAMPLE_KIND = "context_sample"  # as `raw_events` names a sample

_SCHEMA = """
create table if not exists samples (
    number integer primary key, id text not null unique, time real not null, sample text not null
)
"""
_LOCK_WAIT_SECONDS = 5


class StoredSample(NamedTuple):
    id: str  # random
    time: float  # Unix time
    sample: str  # JSON


class SampleStore:
    """Connects for each call, so the file may be deleted at any time. Raises sqlite3.Error."""

    def __init__(self, project_directory: Path) -> None:
        self.path = project_directory / ".quality" / "context_samples.db"

    def add(self, samples: Iterable[str], max_samples: int) -> None:
        """Store the samples, and drop the oldest beyond `max_samples`."""
        rows = [(secrets.token_hex(16), time.time(), sample) for sample in samples]
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(self.path, _LOCK_WAIT_SECONDS)) as database, database:
            database.execute(_SCHEMA)
            database.executemany("insert into samples (id, time, sample) values (?, ?, ?)", rows)
            database.execute(
                "delete from samples where number <= (select max(number) from samples) - ?",
                [max_samples],
            )

    def read(self, after: str = "", limit: int = -1) -> list[StoredSample]:
        """Oldest first, from the one that follows the id `after`, or all if that one is gone."""
        if not self.path.exists() or not self.path.stat().st_size:
            return []
        with closing(sqlite3.connect(self.path, _LOCK_WAIT_SECONDS)) as database:
            rows = database.execute(
                "select id, time, sample from samples "
                "where number > coalesce((select number from samples where id = ?), 0) "
                "order by number limit ?",
                [after, limit],
            )
            return [StoredSample(*row) for row in rows]
