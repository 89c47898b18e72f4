"""What the server keeps in mind between one request and the next."""

import threading
import time
from collections import OrderedDict
from collections.abc import Hashable
from typing import Generic, TypeVar

from quality_pipeline.warehouse.reminder import Reminder

T = TypeVar("T")


class Recent(Generic[T]):
    """The latest `size` values, each for `seconds`. Threads may share it."""

    def __init__(self, size: int, seconds: float) -> None:
        self._size, self._seconds = size, seconds
        self._values: OrderedDict[Hashable, tuple[float, T]] = OrderedDict()
        self._lock = threading.RLock()
        self._sweep = Reminder(self._trim)

    def get(self, key: Hashable) -> T | None:
        with self._lock:
            self._trim()
            return self._values[key][1] if key in self._values else None

    def pop(self, key: Hashable) -> T | None:
        with self._lock:
            self._trim()
            return self._values.pop(key)[1] if key in self._values else None

    def put(self, key: Hashable, value: T) -> None:
        with self._lock:
            self._values[key] = time.monotonic() + self._seconds, value
            self._values.move_to_end(key)
            self._trim()

    def setdefault(self, key: Hashable, value: T) -> T:
        with self._lock:
            if (found := self.get(key)) is None:
                self.put(key, found := value)
            return found

    def _trim(self) -> None:
        with self._lock:
            while self._values:
                expires, _ = next(iter(self._values.values()))
                if len(self._values) <= self._size and (left := expires - time.monotonic()) > 0:
                    self._sweep.set(left)
                    return
                self._values.popitem(last=False)
