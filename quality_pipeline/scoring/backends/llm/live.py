"""One live call: its tries, within the concurrency and the budget, and its saved reply."""

import asyncio
import random
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from typing import NamedTuple, TypeVar

from quality_pipeline.digests import digest
from quality_pipeline.scoring.backends.judges import Pending
from quality_pipeline.scoring.backends.llm import ledger
from quality_pipeline.scoring.backends.llm.budget import Reservation
from quality_pipeline.scoring.backends.llm.calls import Job, is_greedy, varied
from quality_pipeline.scoring.backends.llm.client import Connection
from quality_pipeline.scoring.backends.llm.failures import Fault, Kind, Response, classify
from quality_pipeline.scoring.backends.llm.replies import usage_of
from quality_pipeline.scoring.backends.llm.session import Session
from quality_pipeline.scoring.backends.llm.throttle import Throttle
from quality_pipeline.warehouse.outages import StorageError

FIRST_PAUSE_SECONDS = 0.5
LONGEST_PAUSE_SECONDS = 120
BAD_REPLY_RETRIES = 2  # fewer than for other faults, since each is paid for
DATABASE_WAIT_SECONDS = 60

_WORTH_A_PAUSE = (Kind.THROTTLED, Kind.UNREACHABLE, Kind.SERVER_ERROR)
_Written = TypeVar("_Written")


@dataclass
class _Tries:
    """What has happened to one call so far."""

    rounds: int = 0  # how often it has been taken up again after failing
    retries: int = 0  # in this round
    bad_replies: int = 0
    # Only a good reply without a parameter shows that the server, and not the turn, refuses it.
    left_out: list[str] = field(default_factory=list)


class Answered(NamedTuple):
    """A call whose good reply is saved."""

    sent_at: float


class Failed(NamedTuple):
    """A call that has used up its tries. Nothing is saved until its turn proves to be at fault."""

    job: Job
    fault: Fault
    reply: str
    tries: _Tries
    ended_at: float

    @property
    def is_alarming(self) -> bool:
        """Whether it sounds as if every other call will fail too."""
        is_long_wait = (self.fault.retry_after or 0) > LONGEST_PAUSE_SECONDS
        return is_long_wait or self.fault.kind in (Kind.FATAL, Kind.UNPAID)

    @property
    def was_paid_again(self) -> bool:
        return self.fault.is_paid and self.tries.rounds > 0


class LiveCalls:
    def __init__(self, session: Session, server: Connection) -> None:
        self._session, self._server = session, server
        self._settings = session.settings
        self._throttle = Throttle(self._settings.concurrency)
        self._reserved = 0
        self._settled = asyncio.Condition()
        self._writing = asyncio.Lock()
        self._outage: StorageError | None = None

    async def ask(self, job: Job, earlier: Failed | None = None) -> Answered | Failed | Pending:
        """Tries the call for as long as a further try can help. It may have failed `earlier`."""
        tries = (
            _Tries(earlier.tries.rounds + 1, 0, earlier.tries.bad_replies) if earlier else _Tries()
        )
        while isinstance(result := await self._attempt(job, tries), Failed):
            fault = result.fault
            if fault.kind is Kind.REFUSED_PARAMETER:
                tries.left_out.append(fault.reason)
                continue
            tries.bad_replies += fault.kind in (Kind.BAD_REPLY, Kind.UNFINISHED)
            if not self._is_worth_retrying(result):
                break
            if fault.kind in _WORTH_A_PAUSE:
                backoff = min(FIRST_PAUSE_SECONDS * 2**tries.retries, 30)
                await asyncio.sleep(max(fault.retry_after or 0, backoff * random.uniform(0.5, 1)))
            tries.retries += 1
        for parameter in tries.left_out if isinstance(result, Answered) else ():
            self._session.drop(parameter)
        return result

    async def save_error(self, failed: Failed) -> None:
        job = failed.job
        reply = ledger.new_reply(failed.reply, failed.fault.turns_reason, job.failed_rounds)

        def save() -> None:
            with self._session.state.transaction() as connection:
                ledger.save(connection, job.key, job.turn_keys, reply)

        await self._patiently(save)

    def _is_worth_retrying(self, failed: Failed) -> bool:
        kind, tries = failed.fault.kind, failed.tries
        if failed.is_alarming or tries.retries >= self._settings.max_retries:
            return False
        if tries.rounds:  # it has had its retries, and needs only to be heard once more
            return kind in (Kind.THROTTLED, Kind.UNREACHABLE)
        if kind is Kind.UNFINISHED and is_greedy(
            self._session.body(failed.job.call, tries.left_out)
        ):
            return False
        if kind in (Kind.BAD_REPLY, Kind.UNFINISHED):
            return tries.bad_replies <= BAD_REPLY_RETRIES
        return kind in _WORTH_A_PAUSE

    async def _attempt(self, job: Job, tries: _Tries) -> Answered | Failed | Pending:
        """One paid try."""
        async with self._throttle.slot() as ticket:
            held = await self._reserve(job)
            if isinstance(held, Pending):
                return held
            body = varied(self._session.body(job.call, tries.left_out), tries.bad_replies)
            # The same across retries, unless a gateway would replay a reply that we turned down.
            turned_down = tries.bad_replies + tries.rounds
            idempotency_key = digest(job.key, body, job.failed_rounds, turned_down)
            sent_at = time.monotonic()
            self._session.progress.counts["calls"] += 1
            response, was_sent = await self._server.complete(body, idempotency_key)
            fault = classify(response, job.call.schema, body, job.call)
            if fault is None:
                self._throttle.speed_up()
            elif fault.kind is Kind.THROTTLED:
                self._throttle.slow_down(ticket)
            reply = None if fault else ledger.new_reply(response.body, None, job.failed_rounds)
            await self._settle(job, held, response, reply, was_sent=was_sent)
        if fault is None:
            return Answered(sent_at)
        fault = self._session.within_budget(fault)
        return Failed(job, fault, response.body, tries, time.monotonic())

    async def _reserve(self, job: Job) -> Reservation | Pending:
        """Calls in flight hold more than they will cost, so wait for them before giving up."""
        async with self._settled:
            while not (halt := self._session.halt):
                if held := await self._patiently(partial(self._session.budget.reserve, job.call)):
                    self._reserved += 1
                    return held
                if not self._reserved:
                    return self._session.budget.deferral(job.call)
                await self._settled.wait()
            return halt

    async def _settle(
        self,
        job: Job,
        held: Reservation,
        response: Response,
        result: ledger.SavedReply | None,
        was_sent: bool,
    ) -> None:
        # Behind a lost connection or a gateway's timeout, the model may have done the work.
        billable = was_sent and response.status in (None, 200, 504)
        if usage := usage_of(response.body):
            self._session.check_limit(usage)
        state, tries = self._session.state, count()

        def save() -> None:
            # A commit may have landed although its confirmation was lost.
            found = ledger.saved_replies(state, [job.key]) if next(tries) else {}
            if any(reply == result for reply, _ in found.values()):
                return
            with state.transaction() as connection:
                self._session.budget.settle(connection, held, usage, billable=billable)
                if result:
                    ledger.save(connection, job.key, job.turn_keys, result)

        await self._patiently(save)
        async with self._settled:
            self._reserved -= 1
            self._settled.notify_all()

    async def _patiently(self, write: Callable[[], _Written]) -> _Written:
        """Waits out a short outage of the database, since giving up loses every reply in hand."""
        async with self._writing:
            deadline = time.monotonic() + DATABASE_WAIT_SECONDS
            while not self._outage:
                try:
                    return write()
                except StorageError as error:
                    self._outage = error if time.monotonic() >= deadline else None
                    await asyncio.sleep(FIRST_PAUSE_SECONDS)
            raise self._outage
