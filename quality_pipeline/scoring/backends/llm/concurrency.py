"""The judge's concurrency, split into a share for each worker so that it holds across hosts."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from quality_pipeline.config import Settings
from quality_pipeline.warehouse.project import Project


def concurrency_shares(settings: Settings) -> list[int]:
    """How many calls each shard may have in flight."""
    calls, workers = settings.judge.concurrency, settings.workers
    count = min(calls, workers.count) if workers.executor == "celery" else 1
    return [len(range(shard, calls, count)) for shard in range(count)]


@contextmanager
def holding_shares(project: Project, shard: int | None, wait_seconds: float) -> Iterator[bool]:
    """Holds one shard's share or, with None, all of them. Gives False if a wait ran out."""
    # Always taken in the same order, so that two callers never wait for each other.
    wanted = range(len(concurrency_shares(project.settings))) if shard is None else [shard]
    names = (f"judge {number}" if number else "judge" for number in wanted)
    with ExitStack() as held:
        yield all(held.enter_context(project.exclusive(name, wait_seconds)) for name in names)
