"""What all kinds of suite share."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from quality_pipeline.config import Section, Text
from quality_pipeline.evals.results import Kind, Run
from quality_pipeline.progress import Progress
from quality_pipeline.scoring.backends.providers import Backends
from quality_pipeline.warehouse.project import Project


class Variant(Section, frozen=True):
    model: Text | None = None
    prompt_version: Text | None = None
    temperature: float | None = None


class RunOptions(NamedTuple):
    backends: Backends
    path: Path  # of the suite's file, which its own paths are relative to
    tags: frozenset[str] = frozenset()
    variants: tuple[Variant, ...] = ()  # in place of the suite's own
    repeats: int | None = None
    concurrency: int | None = None
    timeout_seconds: float | None = None
    update_baseline: bool = False

    @property
    def project(self) -> Project:
        return self.backends.project

    @property
    def progress(self) -> Progress:
        return self.backends.progress

    def selects(self, *tags: Iterable[str]) -> bool:
        """Whether a case with these tags, its own and its suite's, is to run."""
        return not self.tags or any(not self.tags.isdisjoint(group) for group in tags)


class Suite(Section, frozen=True, kw_only=True):
    """A suite's file. A kind of suite is a subclass, and a line in `loading.SUITE_TYPES`."""

    name: Text | None = None
    """The suite's name, which the tables call `experiment`. By default it is the file's name."""
    description: str = ""
    """A note for readers of the file."""
    kind: Kind = "gate"
    """A `gate` passes or fails. A `trend` is scored by the judge, and never blocks."""
    tags: tuple[Text, ...] = ()
    """Tags that every case gets."""
    local: bool = False
    """Set it if the suite needs something that CI lacks. `--skip-local` then leaves it out, and its
    files need not exist."""

    def check(self, folder: Path) -> None:
        """Find the mistakes that types cannot. Raises ValueError, naming the case and the key."""

    def run(self, options: RunOptions) -> list[Run]:
        """One run for each variant. Raises UsageError for a mistake that shows only now."""
        raise NotImplementedError
