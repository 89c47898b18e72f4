"""Spreads pure, CPU-bound work over this machine's cores."""

import multiprocessing
import os
import pickle
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from typing import TypeVar

from quality_pipeline.errors import QualityError
from quality_pipeline.garbage import collect_seldom

TURNS_A_PART = 500
# With less, starting the processes costs more than they save. Short turns need twice the parts.
LEAST_PARTS = 8
LEAST_BYTES = 6 * 2**20

_POOLS: dict[int, ProcessPoolExecutor] = {}

Turn = TypeVar("Turn")
Result = TypeVar("Result")


def usable_cores() -> int:
    """Those that this process may run on."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def spread(
    work: Callable[[Sequence[Turn]], Result], turns: Sequence[Turn], processes: int
) -> Iterator[Result]:
    """The result for each part of the turns, in order; no turns are one part. All must pickle."""
    parts = [turns[at : at + TURNS_A_PART] for at in range(0, len(turns) or 1, TURNS_A_PART)]
    processes = min(processes, usable_cores())
    if processes == 1 or not _is_worth_spreading(parts) or multiprocessing.current_process().daemon:
        yield from map(work, parts)
        return
    try:
        yield from _pool(processes).map(work, parts)
    except BrokenExecutor:
        _POOLS.clear()
        raise QualityError(
            "a worker process died, perhaps for lack of memory. Nothing is lost: run again, "
            "or set [workers] count = 1."
        ) from None


def end_workers() -> None:
    """Gives their memory back. The next large piece of work starts others."""
    while _POOLS:
        _POOLS.popitem()[1].shutdown()


def _is_worth_spreading(parts: Sequence[object]) -> bool:
    if len(parts) < LEAST_PARTS:
        return False
    if _POOLS or len(parts) >= 2 * LEAST_PARTS:
        return True
    return len(pickle.dumps(parts[0])) * len(parts) >= LEAST_BYTES


def _pool(processes: int) -> ProcessPoolExecutor:
    if processes not in _POOLS:
        # A fork would copy the locks of Polars' and Delta's threads.
        context = multiprocessing.get_context("spawn")
        _POOLS[processes] = ProcessPoolExecutor(processes, context, _start_worker)
    return _POOLS[processes]


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C
    collect_seldom()
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """After `kill -9` of the parent, nobody else would stop this process."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
