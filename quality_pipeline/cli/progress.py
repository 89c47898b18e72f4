"""Progress as a bar in a terminal, and as an occasional line in a log."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from rich import progress as bars
from rich.console import Console

from quality_pipeline.cli.console import counted, say
from quality_pipeline.errors import QualityError, UsageError
from quality_pipeline.progress import EchoingProgress, Progress

LINE_SECONDS = 15
STEP_SECONDS = 1  # a step that has only just begun has no progress to tell of
LISTED_NOTES = 10


class _Bar(EchoingProgress):
    def __init__(self, display: bars.Progress) -> None:
        super().__init__()
        self._display = display
        self._task = display.add_task("Starting", total=None)

    def start(self, label: str, total: int) -> None:
        self._display.reset(self._task, description=label, total=total)

    def advance(self, units: int) -> None:
        self._display.advance(self._task, units)


class _Lines(EchoingProgress):
    def __init__(self) -> None:
        super().__init__()
        self._label, self._done, self._total = "", 0, 0
        self._began_at = self._step_began_at = self._shown_at = time.monotonic()

    def start(self, label: str, total: int) -> None:
        self._label, self._done, self._total = label, 0, total
        self._step_began_at = time.monotonic()

    def advance(self, units: int) -> None:
        self._done += units
        now = time.monotonic()
        is_due = now - self._shown_at >= LINE_SECONDS and now - self._step_began_at >= STEP_SECONDS
        if is_due and 0 < self._done < self._total:
            self._shown_at = now
            seconds, share = now - self._began_at, self._done / self._total
            say(f"Still working after {seconds:,.0f} s. {self._label} is {share:.0%} done.")


@contextmanager
def shown_progress(*, prints_data: bool = False) -> Iterator[Progress]:
    """A bar would tangle with data that is printed to the same terminal, so that gets lines."""
    progress: Progress = _Lines()
    try:
        if sys.stderr.isatty() and not (prints_data and sys.stdout.isatty()):
            console = Console(stderr=True)
            with bars.Progress(console=console, transient=True, redirect_stdout=False) as display:
                progress = _Bar(display)
                yield progress
        else:
            yield progress
    finally:
        for note in _first_few(progress.notes):
            say(note)
        if undated := progress.counts["undated"]:
            say(f"{counted(undated, 'record')} with no `time` took the time of reading.")


def exit_if_unfinished(progress: Progress) -> None:
    """Called last, so that a bad file or a dead judge does not hold back the rest."""
    pending = [f"{counted(n, 'turn')} left pending: {why}" for why, n in progress.deferred.items()]
    pending += progress.input.unreachable
    if progress.input.unusable:
        raise UsageError("\n".join(_first_few(progress.input.unusable) + _first_few(pending)))
    if pending:
        raise QualityError("\n".join(_first_few(pending)))


def _first_few(lines: list[str]) -> list[str]:
    more = len(lines) - LISTED_NOTES
    return lines[:LISTED_NOTES] + ([f"... and {more:,} more."] if more > 0 else [])
