"""Work is found by difference: a day is behind when its input or its fingerprint has changed."""

import time
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import date, timedelta

import polars as pl

from quality_pipeline.config import Settings
from quality_pipeline.llm_state import LlmState
from quality_pipeline.progress import Progress
from quality_pipeline.warehouse.catalogue import Table
from quality_pipeline.warehouse.delta import (
    ConflictError,
    DayMark,
    StoredTable,
    contended_attempts,
)
from quality_pipeline.warehouse.erasure_conflicts import yielding_to_erasure
from quality_pipeline.warehouse.project import Project
from quality_pipeline.warehouse.shard_results import Shard, ShardResults
from quality_pipeline.warehouse.tidying import tidy

Marks = Mapping[Table, Mapping[date, DayMark]]


@dataclass(frozen=True)
class Work:
    """Days that are behind. A stage commits each day's target mark with that day's last rows."""

    project: Project
    input: StoredTable
    output: StoredTable
    targets: dict[date, DayMark]
    progress: Progress
    results: ShardResults | None = None
    llm: LlmState = field(default_factory=LlmState)
    force: bool = False  # work out again what is up to date, as far as that is free
    also_read: Mapping[Table, StoredTable] = field(default_factory=dict)

    def offered(self, due: pl.DataFrame) -> Iterator[pl.DataFrame]:
        """The rows that shards have worked out for these turns."""
        return self.results.offered(due) if self.results else iter(())

    def offer(self, results: ShardResults, rows: pl.DataFrame, due: pl.DataFrame) -> None:
        """Checked after the write, so that either an erasure or this shard deletes erased rows."""
        results.offer(rows, due)
        if self.project.open(self.output.table).erasures != self.output.erasures:
            results.remove()
            raise ConflictError(f"an erasure has changed {self.output.table.name}")


@dataclass(frozen=True)
class Sharding:
    """How workers share a stage. Each offers the rows of its turns, and commits nothing."""

    count: Callable[[Settings], int]
    offer: Callable[[Work, Shard, ShardResults], None]


@dataclass(frozen=True)
class Stage:
    input: Table
    output: Table
    fingerprint: Callable[[Project], str]
    update: Callable[[Work], None]
    lookback_days: int = 0  # a day's output also reads this many days before it
    sharding: Sharding | None = None
    also_reads: tuple[Table, ...] = ()  # tables that have the same days as its input

    @property
    def inputs(self) -> tuple[Table, ...]:
        return self.input, *self.also_reads

    def reached(self, marks: Marks, day: date) -> int:
        """What the day's mark holds once it reflects these inputs. It only ever grows."""
        read = [day - timedelta(back) for back in range(self.lookback_days + 1)]
        return sum(
            max(marks[table].get(other, DayMark()).batch for other in read) for table in self.inputs
        )

    def behind(self, project: Project, marks: Marks, now: float) -> dict[date, DayMark]:
        """The days that differ or have pending work, each with the mark it should reach."""
        fingerprint = self.fingerprint(project)[:12]
        targets = {}
        for day in marks[self.input]:
            reached, mark = self.reached(marks, day), marks[self.output].get(day, DayMark())
            if mark.sealed:
                continue
            is_woken = mark.wake_at is not None and mark.wake_at <= now
            if is_woken or (mark.reached, mark.fingerprint) != (reached, fingerprint):
                targets[day] = DayMark(reached=reached, fingerprint=fingerprint)
            elif mark.not_before is not None:
                targets[day] = mark
        return targets

    def work(
        self,
        project: Project,
        days: Collection[date],
        progress: Progress,
        results: ShardResults | None = None,
        *,
        llm: LlmState | None = None,
        force: bool = False,
    ) -> Work:
        wanted = {day + timedelta(on) for day in days for on in range(self.lookback_days + 1)}
        # The output first: an input that is older than it would undo another run's work.
        output = project.open(self.output)
        inputs = {table: project.open(table) for table in reversed(self.inputs)}
        marks = {table: stored.marks for table, stored in inputs.items()}
        marks[self.output] = {
            d: mark for d, mark in output.marks.items() if mark.sealed or not force
        }
        behind = self.behind(project, marks, time.time())
        targets = {day: mark for day, mark in behind.items() if day in wanted}
        return Work(
            *(project, inputs.pop(self.input), output, targets, progress),
            *(results, llm or LlmState(), force, inputs),
        )

    def shard_results(self, project: Project, run_id: str) -> ShardResults:
        """Rows that were made under other settings are in another folder, and so not taken."""
        fingerprint = self.fingerprint(project)
        return ShardResults(project.warehouse, run_id, self.output.name, fingerprint)

    def advance(
        self,
        project: Project,
        days: Collection[date],
        progress: Progress,
        results: ShardResults | None = None,
        *,
        llm: LlmState | None = None,
        force: bool = False,
    ) -> None:
        """Bring these days up to date, and the later days that read them."""
        llm = llm or LlmState()
        for _ in contended_attempts(self.output):
            work = self.work(project, days, progress, results, llm=llm, force=force)
            if not work.targets:
                return
            try:
                with yielding_to_erasure(project, work.output):
                    self.update(work)
            except ConflictError:
                continue
            for stored in (work.input, work.output):  # no stage has raw_events as its output
                tidy(project, stored, progress)
            return
