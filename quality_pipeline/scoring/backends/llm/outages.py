"""Works through a run's live calls, and tells a turn's own failure from an outage.

An error's wording does not say which it is, so the server's behaviour decides. A failure becomes
its turn's error when the turn fails again between two good replies. Where no other turn gives
those, a probe does. Only a probe that fails stops the run.
"""

import asyncio
import random
import time
from collections.abc import Callable, Sequence

from quality_pipeline.scoring.backends.judges import Pending
from quality_pipeline.scoring.backends.llm.calls import Job
from quality_pipeline.scoring.backends.llm.failures import CONCLUSIVE, NEVER_THE_TURNS
from quality_pipeline.scoring.backends.llm.live import Answered, Failed, LiveCalls
from quality_pipeline.scoring.backends.llm.memory import (
    FAILURES_IN_AN_OUTAGE,
    Health,
    recall,
    remember,
)
from quality_pipeline.scoring.backends.llm.probe import new_probe
from quality_pipeline.scoring.backends.llm.session import (
    ROUNDS_ON_A_FLAKY_SERVER,
    Session,
    pending_after,
)


class LiveRun:
    def __init__(self, session: Session, calls: LiveCalls) -> None:
        self._session, self._calls = session, calls
        self._health = recall(session.state, session.settings, Health)
        self._pending: dict[str, Pending] = {}
        self._in_a_row: list[Failed] = []  # since the last good reply
        self._suspects: dict[str, Failed] = {}  # to be asked again once the server works
        self._last_failure = self._last_good_call = 0.0
        self._answered = 0
        self._probing = asyncio.Lock()

    async def run(self, jobs: Sequence[Job], advance: Callable[[], None]) -> dict[str, Pending]:
        """Saves replies and errors. For each call that has neither, the result says why."""
        known = self._health.failures_in_a_row
        await self._ask_all(jobs, advance, {})
        await self._settle_suspects()
        if self._health.failures_in_a_row != known:
            with self._session.state.transaction() as connection:
                remember(connection, self._session.settings, self._health)
        return self._pending

    async def _settle_suspects(self) -> None:
        """Asks the failed turns again, until they are answered or the fault is plainly theirs."""
        rounds_left = 1
        while self._suspects and await self._server_works():
            asked, self._suspects, answered = self._suspects, {}, self._answered
            due = {key: f for key, f in asked.items() if rounds_left and not f.was_paid_again}
            for key in asked.keys() - due.keys():
                await self._calls.save_error(asked[key])
            await self._ask_all([failed.job for failed in due.values()], lambda: None, due)
            # One that recovers shows that the server fails now and then, whatever the turn.
            has_recovered = self._answered > answered
            rounds_left = ROUNDS_ON_A_FLAKY_SERVER if has_recovered else rounds_left - 1

    async def _ask_all(
        self, jobs: Sequence[Job], advance: Callable[[], None], earlier: dict[str, Failed]
    ) -> None:
        waiting = [*reversed(jobs)]

        async def ask_next() -> None:
            # After a failure, any turn: neighbours often fail alike.
            is_failing = self._health.failures_in_a_row
            job = waiting.pop(random.randrange(len(waiting)) if is_failing else -1)
            await self._note(job, await self._calls.ask(job, earlier.get(job.key)))
            advance()

        async def work() -> None:
            while waiting and await self._may_go_on() and waiting:
                await ask_next()

        # One turn goes before the probe, so that a probe that cannot succeed stops nothing.
        if waiting and self._health.seems_down:
            await ask_next()
        await asyncio.gather(*(work() for _ in range(self._session.settings.concurrency)))
        has_suspect = any(failed.fault.kind not in NEVER_THE_TURNS for failed in self._in_a_row)
        if has_suspect and (not self._health.seems_down or await self._server_works()):
            await self._end_row()

    async def _note(self, job: Job, result: Answered | Failed | Pending) -> None:
        if isinstance(result, Pending):
            self._pending[job.key] = result
        elif isinstance(result, Failed):
            self._pending[job.key] = pending_after(result.fault)
            self._in_a_row.append(result)
            self._last_failure = time.monotonic()
            self._health.failures_in_a_row += FAILURES_IN_AN_OUTAGE if result.is_alarming else 1
        else:
            self._answered += 1
            await self._note_good_reply(result)

    async def _note_good_reply(self, reply: Answered) -> None:
        """A call that was already in flight at a failure says nothing about the time since."""
        self._last_good_call = max(self._last_good_call, reply.sent_at)
        if not self._in_a_row or reply.sent_at > self._in_a_row[0].ended_at:
            await self._end_row(is_recovery=True)

    async def _end_row(self, *, is_recovery: bool = False) -> None:
        """Saves the failures that a further paid try would only repeat. The rest are suspects."""
        failures, self._in_a_row = self._in_a_row, []
        is_alone = self._health.failures_in_a_row == 1
        if is_recovery:
            self._health.failures_in_a_row = 0
        for failed in failures:
            if failed.fault.kind in CONCLUSIVE or (failed.fault.is_paid and is_alone):
                await self._calls.save_error(failed)
            elif failed.fault.kind not in NEVER_THE_TURNS:
                self._suspects[failed.job.key] = failed

    async def _may_go_on(self) -> bool:
        """Holds every worker back while a probe finds out whether the server is down."""
        async with self._probing:
            is_in_doubt = self._health.seems_down and not self._session.halt
            if is_in_doubt and (outage := await self._probe()):
                self._session.stop(outage)
            return not self._session.halt

    async def _server_works(self) -> bool:
        """Whether a call that was sent after the last failure gets a good reply."""
        if self._last_good_call > self._last_failure:
            return True
        if outage := self._session.halt or await self._probe():
            failed = [*self._suspects.values(), *self._in_a_row]
            self._pending |= {failure.job.key: outage for failure in failed}
        return not outage

    async def _probe(self) -> Pending | None:
        """Why the server cannot be used, or None if it can."""
        result = await self._calls.ask(new_probe(self._session.settings))
        if isinstance(result, Answered):
            await self._note_good_reply(result)
            return None
        if isinstance(result, Pending):
            return result
        self._health.failures_in_a_row = FAILURES_IN_AN_OUTAGE
        return pending_after(result.fault, is_general=True)
