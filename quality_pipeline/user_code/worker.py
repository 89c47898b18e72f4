"""Calls a team's function in a process of its own, so that a hang or a crash ends only that."""

import faulthandler
import os
import pickle
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any, Generic, NamedTuple, TypeVar

from quality_pipeline.user_code.functions import load_function

Result = TypeVar("Result")

LOAD_SECONDS = 120


class Job(NamedTuple, Generic[Result]):
    function: str  # file.py:function or module:function
    folder: Path
    timeout_seconds: float
    items: Sequence[Any]
    # Takes the function, an item and the time limit. It is pickled, so it needs a module's name.
    call: Callable[[Callable[..., Any], Any, float], Result]


class Ended(NamedTuple, Generic[Result]):
    results: list[Result]  # of the first items; the process ends after one that timed out
    exit_status: int  # if not 0, the process died on the next item
    printed: str


class CannotLoadError(ValueError):
    """The function cannot be imported."""


def run_job(job: Job[Result], environment: Mapping[str, str] = {}) -> Ended[Result]:
    """Raises CannotLoadError. The files have no names, so a kill leaves no text behind."""
    with TemporaryFile() as results, TemporaryFile() as printed:
        status = subprocess.run(
            # -P: a user's json.py must not stand in for the library's.
            [sys.executable, "-P", "-u", "-m", __name__, str(results.fileno())],
            input=pickle.dumps(job),
            stdout=printed,
            stderr=printed,
            pass_fds=[results.fileno()],
            env={**os.environ, **environment, "PYTHONIOENCODING": "utf-8"},
        ).returncode
        results.seek(0)
        printed.seek(0)
        found, said = [*_unpickled(results)], printed.read().decode(errors="replace")
    if not found or found[0] is not None:
        raise CannotLoadError(found[0] if found else f"its import ended with exit status {status}")
    return Ended(found[1:], status, said)


def _unpickled(file: IO[bytes]) -> Iterator[Any]:
    with suppress(EOFError, pickle.UnpicklingError):
        while True:
            yield pickle.load(file)


def _work(job: Job[Any], results: IO[bytes]) -> None:
    """Writes None once the function is loaded, or else why it is not, and then each result."""
    parent = os.getppid()
    # This watchdog also ends code that holds the interpreter's lock, which a thread cannot.
    faulthandler.dump_traceback_later(LOAD_SECONDS, exit=True)
    try:
        function = load_function(job.function, job.folder)
    except ValueError as error:
        pickle.dump(str(error), results)
        return
    pickle.dump(None, results)
    for item in job.items:
        faulthandler.dump_traceback_later(2 * job.timeout_seconds + 1, exit=True)
        started = time.perf_counter()
        pickle.dump(job.call(function, item, job.timeout_seconds), results)
        # A call that timed out is still running in its thread.
        if time.perf_counter() - started >= job.timeout_seconds or os.getppid() != parent:
            break


if __name__ == "__main__":
    _work(pickle.load(sys.stdin.buffer), os.fdopen(int(sys.argv[1]), "wb", buffering=0))
    os._exit(0)  # a function's threads must not keep the process alive
