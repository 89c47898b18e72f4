"""How many calls may be in flight: halved when the server pushes back, then slowly raised."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

_SUCCESSES_A_STEP = 4  # for each open slot, before one more opens


class Throttle:
    def __init__(self, ceiling: int) -> None:
        self._ceiling = ceiling
        self._limit = float(ceiling)
        self._in_flight = 0
        self._cuts = 0
        self._freed = asyncio.Condition()

    @asynccontextmanager
    async def slot(self) -> AsyncIterator[int]:
        """Gives a ticket for `slow_down`."""
        async with self._freed:
            await self._freed.wait_for(lambda: self._in_flight < int(self._limit))
            self._in_flight += 1
        try:
            yield self._cuts
        finally:
            async with self._freed:
                self._in_flight -= 1
                self._freed.notify(int(self._limit) - self._in_flight)

    def slow_down(self, ticket: int) -> None:
        """Calls that were sent before the last cut say nothing about the new limit."""
        if ticket == self._cuts:
            self._cuts += 1
            self._limit = max(self._limit / 2, 1)

    def speed_up(self) -> None:
        self._limit = min(self._limit + 1 / (_SUCCESSES_A_STEP * self._limit), self._ceiling)
