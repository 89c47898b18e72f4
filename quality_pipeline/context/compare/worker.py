"""The process in which a strategy runs: a job on standard input, one outcome a line in a file."""

import faulthandler
import json
import os
import sys
import time
from collections.abc import Callable, Iterator, KeysView, ValuesView
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec

from quality_pipeline.context.compare.tasks import Failure, Outcome, Task, read_plan
from quality_pipeline.errors import TargetError
from quality_pipeline.user_code.functions import call_function, load_function

LOAD_SECONDS = 120
CANNOT_LOAD = 78  # an exit status; the file then holds the reason


class Job(msgspec.Struct):
    function: str
    folder: str
    timeout_seconds: float
    tasks: list[Task]


def _call(function: Callable[..., Any], task: Task, seconds: float) -> Outcome:
    started = time.perf_counter()
    try:
        returned = call_function(function, {"task": task}, seconds)
        if isinstance(returned, Iterator | KeysView | ValuesView):  # a generator works only now
            enough = islice(returned, len(task.candidates) + 1)
            returned = call_function(lambda items: [*items], {"items": enough}, seconds)
        elapsed_ms = (time.perf_counter() - started) * 1000
        return Outcome(read_plan(returned, task), elapsed_ms)
    except TargetError as error:
        failure: Failure = "timed_out" if time.perf_counter() - started >= seconds else "raised"
        return Outcome(failure=failure, detail=str(error))
    except ValueError as error:
        return Outcome(failure="bad_plan", detail=str(error))


def _replay(job: Job, results: Path) -> int:
    # This watchdog also ends code that holds the interpreter's lock, which a thread cannot.
    faulthandler.dump_traceback_later(LOAD_SECONDS, exit=True)
    try:
        function = load_function(job.function, Path(job.folder))
    except ValueError as error:
        results.write_text(str(error), "utf-8", "replace")
        return CANNOT_LOAD
    with results.open("w", encoding="utf-8", buffering=1) as file:
        for task in job.tasks:
            faulthandler.dump_traceback_later(2 * job.timeout_seconds + 1, exit=True)
            outcome = _call(function, task, job.timeout_seconds)
            print(json.dumps(msgspec.to_builtins(outcome)), file=file)
            if outcome.failure == "timed_out":
                break
    return 0


if __name__ == "__main__":
    status = _replay(msgspec.json.decode(sys.stdin.buffer.read(), type=Job), Path(sys.argv[1]))
    os._exit(status)  # a strategy's threads must not keep the process alive
