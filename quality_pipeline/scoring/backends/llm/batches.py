"""Judging in batches. A batch is written down before it is sent, so it is never sent twice."""

import asyncio
import time
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any

import msgspec
import openai
import sqlalchemy as sa
from openai.types import Batch

from quality_pipeline.scoring.backends.judges import Pending
from quality_pipeline.scoring.backends.llm import batch_api, batch_ledger, ledger
from quality_pipeline.scoring.backends.llm.batch_api import API_FAULTS, BatchApi, changed_nothing
from quality_pipeline.scoring.backends.llm.batch_ledger import (
    Entry,
    entries_of,
    open_batches,
    open_keys,
)
from quality_pipeline.scoring.backends.llm.batch_queue import (
    MOST_BYTES,
    MOST_REQUESTS,
    Queue,
    Refusal,
)
from quality_pipeline.scoring.backends.llm.batch_results import MISSING, PROBES_A_BATCH, FailedLines
from quality_pipeline.scoring.backends.llm.calls import Call, Job, request_body, varied
from quality_pipeline.scoring.backends.llm.failures import Fault, Response, classify, error_object
from quality_pipeline.scoring.backends.llm.memory import (
    FAILURES_IN_AN_OUTAGE,
    Health,
    recall,
    remember,
)
from quality_pipeline.scoring.backends.llm.probe import is_probe, new_probe
from quality_pipeline.scoring.backends.llm.replies import usage_of
from quality_pipeline.scoring.backends.llm.session import Session, later

RECHECK_SECONDS = 300

_ENDED = ("completed", "failed", "expired", "cancelled")
_MAY_BE_ABOUT_THE_FILE = (400, 403, 409, 413, 422)
_CAUSE_CHARACTERS = 300


class _File:
    """The requests of one batch, each with its share of the budget."""

    def __init__(self) -> None:
        self.entries: dict[str, Entry] = {}
        self.lines: dict[str, bytes] = {}
        self.size = 0

    def move_to_ends(self, first: str, last: str) -> None:
        order = [first, *(key for key in self.lines if key not in (first, last)), last]
        self.entries = {key: self.entries[key] for key in order}


class Batches:
    def __init__(self, session: Session, client: openai.AsyncOpenAI) -> None:
        self._session, self._state, self._settings = session, session.state, session.settings
        self._api = BatchApi(client, session.state)
        self.deferred: dict[str, Pending] = {}  # calls that this run must not send again
        self._unaffordable: dict[str, Pending] = {}
        self._waiting: set[str] = set()  # for room in the queue
        self._is_down = False

    @cached_property
    def _queue(self) -> Queue:
        return recall(self._state, self._settings, Queue)

    @cached_property
    def _failed(self) -> FailedLines:
        return recall(self._state, self._settings, FailedLines)

    async def send(self, unsent: Callable[[], list[Job]]) -> None:
        """Sends batches for as long as they end in time, since that frees budget and queue."""
        while not self._session.halt and (jobs := unsent()):
            was_busy = bool(self._queued_bytes())
            has_sent = await self._submit(jobs)
            await self.collect(self._settings.batch_wait_seconds)
            if self._queued_bytes() or not (has_sent or was_busy):
                return

    async def collect(self, wait_seconds: float = 0) -> None:
        """Saves the replies of the batches that have ended. One that fails holds up no other."""
        deadline = time.monotonic() + wait_seconds
        while True:
            for row in open_batches(self._state):
                entries = entries_of(row)
                try:
                    if self.deferred.keys().isdisjoint(entries):
                        await self._collect(row, entries)
                except API_FAULTS as error:
                    lost = later(f"their batch cannot be read: {_cause(self._api.failure(error))}")
                    self.deferred |= dict.fromkeys(entries, lost)
            if self._session.halt or not self._queued_bytes() or time.monotonic() >= deadline:
                break
            await asyncio.sleep(max(batch_api.POLL_SECONDS, wait_seconds / 100))
        # The files hold conversations, and count against the provider's limits.
        if not await self._api.delete_leftovers():
            self._note(
                "A batch's files could not be deleted at the provider. Later runs try again."
            )

    def pending(self) -> dict[str, Pending]:
        """Why each call that is in a batch, or is waiting for one, has no reply yet."""
        sent = later("they are in a batch, whose results a later run collects", RECHECK_SECONDS)
        full = later("they wait for room in the provider's batch queue", RECHECK_SECONDS)
        held = later("open batches hold the rest of the budget until they end", RECHECK_SECONDS)
        in_batches = dict.fromkeys(open_keys(self._state), sent)
        unaffordable = dict.fromkeys(self._unaffordable, held) if in_batches else self._unaffordable
        return dict.fromkeys(self._waiting, full) | unaffordable | in_batches | self.deferred

    async def _submit(self, jobs: Sequence[Job]) -> bool:
        """Sends what the queue and the budget have room for. False if that is nothing."""
        queue, first = self._queue, _File()
        self._waiting, self._unaffordable = {job.key for job in jobs}, {}
        for parameter in self._failed.left_out:
            self._session.drop(parameter)
        if queue.needs_probe:
            self._add(first, new_probe(self._settings))
        elif not open_batches(self._state):
            for job in [job for job in jobs if job.key in queue.set_aside][:1]:
                self._add(first, job)
        if (has_sent := bool(first.entries)) and not await self._send(first):
            return True
        waiting = self._worth_sending(jobs)[::-1]
        while (file := self._fill(waiting)).entries:
            has_sent = True
            if not await self._send(file):
                break
        return has_sent

    def _worth_sending(self, jobs: Sequence[Job]) -> list[Job]:
        """During an outage whose failures are paid for, a few of the failed turns test the way."""
        held_back = {*self._queue.set_aside}
        if recall(self._state, self._settings, Health).seems_down:
            suspects = self._failed.suspects
            paid = [job.key for job in jobs if job.key in suspects and suspects[job.key].is_paid]
            held_back.update(paid[FAILURES_IN_AN_OUTAGE:])
        return [job for job in jobs if job.key not in held_back]

    def _fill(self, waiting: list[Job]) -> _File:
        """Takes calls from the end of `waiting`, for as long as they fit."""
        file, queued, probes = _File(), self._queued_bytes(), list[Job]()
        while waiting and len(file.entries) + PROBES_A_BATCH < MOST_REQUESTS:
            size = len(line := self._line(waiting[-1]))
            is_full = file.entries and file.size + size > MOST_BYTES
            if is_full or not self._queue.has_room(queued + file.size, size):
                break
            job = waiting.pop()
            if self._add(file, job, line) and job.key in self._failed.suspects and not probes:
                probes = [new_probe(self._settings) for _ in range(PROBES_A_BATCH)]
                for probe in probes:
                    self._add(file, probe)
        if probes and all(probe.key in file.entries for probe in probes):
            file.move_to_ends(*(probe.key for probe in probes))
        return file

    def _add(self, file: _File, job: Job, line: bytes | None = None) -> bool:
        if not (held := self._session.budget.reserve(job.call)):
            self._unaffordable[job.key] = self._session.budget.deferral(job.call)
            return False
        file.lines[job.key] = line = line or self._line(job)
        file.entries[job.key] = Entry(held, [*job.turn_keys], job.failed_rounds, len(line))
        file.size += len(line)
        return True

    def _line(self, job: Job) -> bytes:
        suspect = self._failed.suspects.get(job.key)
        body = varied(self._session.body(job.call), suspect.bad_replies if suspect else 0)
        request = {"custom_id": job.key, "method": "POST", "url": "/v1/chat/completions"}
        return msgspec.json.encode(request | {"body": body})

    async def _send(self, file: _File) -> bool:
        """False if the batch was not taken."""
        token, upload, is_ready = batch_ledger.record(self._state, file.entries), None, False
        try:
            upload = await self._api.upload(token, [file.lines[key] for key in file.entries])
            await self._api.wait_for(upload)
            is_ready = True
            await self._api.create(token, upload.id)
        except API_FAULTS as error:
            response = self._api.failure(error)
            refusal, status = Refusal(_cause(response)), response.status or 504
            if status in _MAY_BE_ABOUT_THE_FILE or (status < 500 and refusal.is_for_size):
                self._close_refused(token, file.entries, refusal)
            else:
                outage = later(f"the batch was not taken: {refusal.cause}")
                self._stop(outage)
                # Otherwise the row stays open, and `collect` finds out whether a batch was made.
                if not is_ready or changed_nothing(error):
                    self._close(token, file.entries)
                elif status == 504:  # it may be under way even now, so that is for the next run
                    self.deferred |= dict.fromkeys(file.entries, outage)
            if not upload and changed_nothing(error):
                batch_ledger.forget(self._state, token)
            return False
        self._session.progress.counts["calls"] += len(file.entries)
        if all(map(is_probe, file.entries)):
            self._queue.needs_probe = False
            self._remember(self._queue)
        return True

    async def _collect(self, row: sa.Row[Any], entries: dict[str, Entry]) -> None:
        batch = await self._api.find(row)
        if batch is None and row.batch_id:
            self._note(f"The provider no longer has batch {row.batch_id}, so it is sent again.")
            self._close_ended(row.token, entries, {}, ran=True)
        elif batch is None:
            self._close(row.token, entries)
        elif batch.status in _ENDED:
            responses = await self._api.responses(batch)
            if batch.status == "failed" and not responses:
                self._close_refused(row.token, entries, _refusal(batch, [*entries]))
                return
            self._queue.note_taken([k for k in entries if not is_probe(k)], self._queued_bytes())
            if batch.status != "completed":
                unfinished = later(f"batch {batch.id} ended as {batch.status}", RECHECK_SECONDS)
                self.deferred |= dict.fromkeys(entries.keys() - responses.keys(), unfinished)
            self._close_ended(row.token, entries, responses, ran=batch.status == "completed")

    def _close_refused(self, token: str, entries: dict[str, Entry], refusal: Refusal) -> None:
        keys = [key for key in entries if not is_probe(key)]
        size = sum(entry.size for entry in entries.values())
        others, errors = self._queued_bytes() - size, {}
        if not keys and refusal.is_for_size and others:
            self._queue.needs_probe = True
        elif not keys:
            self._queue = Queue()
            self._stop(later(f"the provider takes no batch: {refusal.cause}"))
        elif self._is_down:
            pass  # a refusal during an outage teaches nothing
        elif len(keys) == 1 and keys[0] in self._queue.set_aside:
            errors[keys[0]] = refusal.turns_reason
            self._queue.set_aside.remove(keys[0])
        else:
            self._queue.note_refused(refusal, keys, size, others)
            if refusal.is_for_size:
                self._note(
                    "The provider's queue had no room for a batch, so smaller ones are sent."
                )
        self._close(token, entries, problems=errors)

    def _close_ended(
        self, token: str, entries: dict[str, Entry], responses: dict[str, Response], *, ran: bool
    ) -> None:
        sent = [*request_body(Call("", "", {}), self._settings, refused=()), "max_tokens"]
        faults: dict[str, Fault | None] = dict.fromkeys(entries if ran else (), MISSING)
        for key in entries.keys() & responses.keys():
            # The reply is checked against its own schema when its turn is scored.
            fault = classify(responses[key], None, sent)
            faults[key] = fault and self._session.within_budget(fault)
        errors, deferred, outage = self._failed.sort(faults)
        self.deferred |= deferred
        good = {key: None for key, fault in faults.items() if fault is None}
        if outage:
            self._stop(outage)
        elif good:
            self._remember(Health())
        self._close(token, entries, responses, good | errors, ran=ran)

    def _close(
        self,
        token: str,
        entries: dict[str, Entry],
        responses: Mapping[str, Response] = {},
        problems: Mapping[str, str | None] = {},
        *,
        ran: bool = False,
    ) -> None:
        """Settles the budget, and saves a reply for each of `problems`: a good one for None."""
        notes = self._queue, self._failed
        with self._state.transaction() as connection:
            for key, entry in entries.items():
                response = responses.get(key)
                usage = usage_of(response.body) if response else None
                billable = response.status == 200 if response else ran
                self._session.budget.settle(connection, entry.held, usage, billable=billable)
                if key in problems:
                    body = response.body if response else ""
                    reply = ledger.new_reply(body, problems[key], entry.failed_rounds)
                    ledger.save(connection, key, entry.turn_keys, reply)
            batch_ledger.close(connection, token)
            for note in notes:
                remember(connection, self._settings, note)

    def _queued_bytes(self) -> int:
        """Of our open batches. One that cannot be read must not hold the queue for ever."""
        entries = (pair for row in open_batches(self._state) for pair in entries_of(row).items())
        return sum(entry.size for key, entry in entries if key not in self.deferred)

    def _stop(self, outage: Pending) -> None:
        """Ends the sending of batches. Live calls, such as a suite's, have limits of their own."""
        self._is_down = True
        self._queue.needs_probe |= bool(self._queue.set_aside)  # the last probe proves nothing now
        self._remember(self._queue)
        if self._settings.batch:
            self._session.stop(outage)
            self._remember(Health(FAILURES_IN_AN_OUTAGE))

    def _remember(self, note: msgspec.Struct) -> None:
        with self._state.transaction() as connection:
            remember(connection, self._settings, note)

    def _note(self, note: str) -> None:
        if note not in self._session.progress.notes:
            self._session.progress.notes.append(note)


def _cause(response: Response) -> str:
    error = error_object(response.body)
    said = ": ".join(str(error[part]) for part in ("code", "message") if error.get(part))
    said = " ".join((said or response.body)[:_CAUSE_CHARACTERS].split())
    return f"HTTP {response.status}: {said}" if response.status else said


def _refusal(batch: Batch, keys: list[str]) -> Refusal:
    errors = (batch.errors and batch.errors.data) or []
    cause = f"{errors[0].code}: {errors[0].message}" if errors else "no reason given"
    lines = (error.line for error in errors if error.line and 0 < error.line <= len(keys))
    blamed = [key for line in lines if not is_probe(key := keys[line - 1])]
    return Refusal(cause[:_CAUSE_CHARACTERS], blamed)
