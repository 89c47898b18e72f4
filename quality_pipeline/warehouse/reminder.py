"""Has a cache let go of its rows in time, since erased text must also leave an idle process."""

import threading
from collections.abc import Callable

KEPT_SECONDS = 5 * 60  # for the rows that snapshots and connections hold


class Reminder:
    """Calls a function on a thread of its own, which does not keep the process alive."""

    def __init__(self, call: Callable[[], object]) -> None:
        self._call, self._lock = call, threading.Lock()
        self._timer: threading.Timer | None = None

    def set(self, seconds: float) -> None:
        """Does nothing while an earlier one is pending. The function itself may set the next."""
        with self._lock:
            if not (self._timer and self._timer.is_alive()):  # a fork leaves it behind
                self._timer = threading.Timer(seconds, self._ring)
                self._timer.daemon = True
                self._timer.start()

    def _ring(self) -> None:
        with self._lock:
            self._timer = None
        self._call()
