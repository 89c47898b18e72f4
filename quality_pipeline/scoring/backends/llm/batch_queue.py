"""Learns from refused batches how much the provider's queue takes, and which requests it won't.

A refusal may be about the batch's size, one of its requests or the account. Halving finds the
size or the request, and a batch that holds only a probe finds out about the account.
"""

import re
from collections.abc import Collection
from typing import NamedTuple

import msgspec

MOST_REQUESTS = 50_000
MOST_BYTES = 190 * 10**6

_TOO_MUCH = re.compile(
    r"token_limit_exceeded|request_limit_exceeded|too_many_tasks|enqueued|too large|HTTP 413",
    re.IGNORECASE,
)
_STATED_TOKENS = re.compile(r"limit(?::| of) (\d[\d,]*)([KM]\b| enqueued tokens)", re.IGNORECASE)
_BYTES_A_TOKEN = 3
_FIRST_GROWTH = 1 / 16


class Refusal(NamedTuple):
    """The provider's word on a batch that it would not run."""

    cause: str
    blamed: Collection[str] = ()  # the keys of the lines that it names

    @property
    def is_for_size(self) -> bool:
        return bool(_TOO_MUCH.search(self.cause))

    @property
    def turns_reason(self) -> str:
        """What is stored for a request that is refused even alone."""
        if self.is_for_size:
            return f"too_long: this call alone is past the limit of the batch queue ({self.cause})"
        return f"request_rejected: no batch is taken with this call in it ({self.cause})"

    @property
    def stated_bytes(self) -> int | None:
        """The queue's limit, if the message gives it. That only saves some halvings."""
        if not (found := _STATED_TOKENS.search(self.cause)):
            return None
        unit = {"k": 10**3, "m": 10**6}.get(found[2].lower(), 1)
        return int(found[1].replace(",", "")) * unit * _BYTES_A_TOKEN


class Queue(msgspec.Struct):
    most_bytes: int | None = None  # of all our open batches together
    growth: float = _FIRST_GROWTH
    was_refused: bool = False  # since turns were last taken
    needs_probe: bool = False
    set_aside: set[str] = set()  # keys that go only in a batch of their own

    def has_room(self, queued: int, size: int) -> bool:
        """An empty queue takes any one request."""
        return not queued or self.most_bytes is None or queued + size <= self.most_bytes

    def note_taken(self, keys: Collection[str], queued: int) -> None:
        """A batch has run. If the queue was well filled, the limit grows, faster each time."""
        self.was_refused &= not keys
        if self.set_aside.intersection(keys):  # so the refusals were an outage's
            self.set_aside.clear()
        if self.most_bytes and queued > self.most_bytes / 2:
            self.most_bytes = int(max(self.most_bytes, queued) * (1 + self.growth))
            self.growth = min(2 * self.growth, 1)

    def note_refused(self, refusal: Refusal, keys: Collection[str], size: int, others: int) -> None:
        """A batch of `size` bytes was refused while `others` bytes of ours were queued."""
        is_alone = len(keys) == 1 and not (refusal.is_for_size and others)
        if is_alone or (refusal.blamed and not refusal.is_for_size):
            self.set_aside.update(keys if is_alone else refusal.blamed)
            self.needs_probe = True
            if not refusal.is_for_size:  # the halving was a search for this request
                self.most_bytes = None
        elif refusal.is_for_size or self.was_refused or self.most_bytes:
            limits = (max(others, (others + size) // 2), self.most_bytes, refusal.stated_bytes)
            self.most_bytes, self.growth = min(filter(None, limits)), _FIRST_GROWTH
        self.needs_probe |= not refusal.is_for_size
        self.was_refused = True
