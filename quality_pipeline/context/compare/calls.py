"""One call of a strategy, as the process that runs it makes it."""

import time
from collections.abc import Callable, Iterator, KeysView, ValuesView
from itertools import islice
from typing import Any

from quality_pipeline.context.compare.tasks import Failure, Outcome, Task, read_plan
from quality_pipeline.errors import TargetError
from quality_pipeline.user_code.functions import call_function


def plan_task(function: Callable[..., Any], task: Task, seconds: float) -> Outcome:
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
