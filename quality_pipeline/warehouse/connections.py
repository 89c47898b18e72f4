"""DuckDB connections, kept between queries.

Connecting takes 20 ms and each view 5 ms, which is more than most queries of a small run take.
"""

import time
from collections.abc import Hashable
from contextlib import suppress

import duckdb

from quality_pipeline.warehouse.reminder import KEPT_SECONDS, Reminder

_MOST_IDLE = 4
_IDLE: list["Connection"] = []
_CLEARING = Reminder(_IDLE.clear)


class Connection:
    """An in-memory database, with a record of what each of its views and macros was made from."""

    def __init__(self) -> None:
        self.duckdb = duckdb.connect(config={"autoinstall_known_extensions": False})
        with suppress(duckdb.InvalidInputException):  # in Jupyter without ipywidgets, it has none
            self.duckdb.execute("set enable_progress_bar = false")
        self.duckdb.execute("set parquet_metadata_cache = true")  # a table's files never change
        self.duckdb.execute("set TimeZone = 'UTC'; set temp_directory = ''; create schema stored")
        self.is_reusable = True
        self._made_at = time.monotonic()
        self._sources: dict[str, Hashable] = {}
        self._passing: list[str] = []  # such as "table turn_figures"

    @classmethod
    def borrow(cls) -> "Connection":
        """One that nobody else uses. It may have views already, but has no table."""
        with suppress(IndexError):
            return _IDLE.pop()
        return cls()

    def give_back(self) -> None:
        is_old = time.monotonic() - self._made_at > KEPT_SECONDS  # it was busy at the clearing
        if is_old or not self.is_reusable or len(_IDLE) >= _MOST_IDLE:
            self.duckdb.close()
            return
        while self._passing:
            self.duckdb.execute(f"drop {self._passing.pop()}")
        _IDLE.append(self)
        _CLEARING.set(KEPT_SECONDS)

    def plan_joins(self, *, as_written: bool) -> None:
        """As written, each join holds its right side in memory and streams its left side by."""
        left_out = "join_order, build_side_probe_side" if as_written else ""
        if self.needs("disabled_optimizers", left_out):
            self.duckdb.execute(f"set disabled_optimizers = '{left_out}'")

    def needs(self, name: str, source: Hashable) -> bool:
        """Whether the caller has to make the named thing. Afterwards it counts as made."""
        is_made = self._sources.get(name) == source
        self._sources[name] = source
        return not is_made

    def create(self, kind: str, name: str, query: str, parameters: object = None) -> None:
        """Makes a "table" or "view" that lasts until the connection is given back."""
        self.duckdb.execute(f"create {kind} {name} as {query}", parameters)
        self._passing.append(f"{kind} {name}")
