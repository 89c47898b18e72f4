"""Runs a strategy in processes of its own, which are never sent the expected sources."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from quality_pipeline.context.compare import strategies
from quality_pipeline.context.compare.calls import plan_task
from quality_pipeline.context.compare.tasks import Outcome, Task
from quality_pipeline.errors import UsageError
from quality_pipeline.user_code.worker import CannotLoadError, Job, run_job

SHIPPED = {"static-ranking": "static_ranking", "task-weighted": "task_weighted"}
HASH_SEEDS = (1, 2, 3)


class Replay(NamedTuple):
    outcomes: dict[str, Outcome]  # by task
    printed: str


def replay(strategy: str, tasks: Sequence[Task], timeout_seconds: float) -> list[Replay]:
    """Once for each hash seed, and once of those backwards, which shows state kept by mistake."""
    if strategy in SHIPPED:
        strategy = f"{strategies.__name__}:{SHIPPED[strategy]}"
    elif ":" not in strategy:
        raise UsageError(
            f"{strategy!r} is no strategy. Give {', '.join(SHIPPED)} or file.py:function."
        )
    replays = []
    for seed in HASH_SEEDS:
        ordered = [*tasks] if seed % 2 else [*reversed(tasks)]
        replays.append(_run(Job(strategy, Path.cwd(), timeout_seconds, ordered, plan_task), seed))
        if any(outcome.failure for outcome in replays[-1].outcomes.values()):
            break
    return replays


def _run(job: Job[Outcome], seed: int) -> Replay:
    try:
        outcomes, status, said = run_job(job, {"PYTHONHASHSEED": str(seed)})
    except CannotLoadError as error:
        raise UsageError(f"The strategy {job.function} cannot be loaded: {error}") from None
    if not outcomes or outcomes[-1].failure != "timed_out":
        outcomes.append(Outcome(failure="crashed", detail=f"its process exited with {status}"))
    outcomes += [Outcome(failure="not_run")] * len(job.items)
    return Replay(dict(zip((task.id for task in job.items), outcomes, strict=False)), said)
