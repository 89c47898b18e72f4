"""A time limit on a whole call, which a socket's timeout is not: a slow stream keeps that alive."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

from quality_pipeline.errors import TargetError

Result = TypeVar("Result")


def within(seconds: float, work: Callable[[], Result], thread_name: str | None = None) -> Result:
    """Work that hangs is left behind in a thread that does not keep the process alive."""
    outcome: Future[Result] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=run, name=thread_name, daemon=True).start()
    if not wait([outcome], seconds).done:
        raise timed_out(seconds)
    return outcome.result()


def timed_out(seconds: float) -> TargetError:
    return TargetError(f"timed out: no whole answer within {seconds:g} s")
