"""Answers for calls: from saved replies where there are any, and else from the server."""

import asyncio
from collections.abc import Callable, Coroutine, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from typing import Any, NamedTuple, TypeVar

from msgspec.structs import replace

from quality_pipeline.digests import digest
from quality_pipeline.llm_state import LlmState
from quality_pipeline.progress import Progress
from quality_pipeline.records import Json
from quality_pipeline.scoring.backends.judges import NEVER, Failure, Pending
from quality_pipeline.scoring.backends.llm import ledger
from quality_pipeline.scoring.backends.llm.batch_ledger import any_rows, leftovers, open_keys
from quality_pipeline.scoring.backends.llm.budget import Budget
from quality_pipeline.scoring.backends.llm.calls import Call, Job
from quality_pipeline.scoring.backends.llm.concurrency import concurrency_shares, holding_shares
from quality_pipeline.scoring.backends.llm.cut_prompts import check_prompt_was_read
from quality_pipeline.scoring.backends.llm.replies import Answer, BadReplyError, read_answer
from quality_pipeline.scoring.backends.llm.session import Session, later
from quality_pipeline.warehouse.project import Project

TURN_WAIT_SECONDS = 600

_Result = TypeVar("_Result")
_LEFT_FOR_A_RUN = Pending("a paid backlog older than a week waits for `quality run`", NEVER)


class Question(NamedTuple):
    call: Call
    turn_key: str
    may_pay: bool = True
    retry_failed_before: datetime | None = None  # a saved error older than this is asked again
    repeat: int = 0
    salt: str = ""  # keeps apart the replies to calls that read the same


_Keyed = Sequence[tuple[str, Question]]


class LlmBackend:
    """Asks the LLM what has no saved reply, live or in batches, within the budget."""

    def __init__(self, project: Project, version: str, progress: Progress, state: LlmState) -> None:
        settings = project.settings.judge
        if state.shard is not None:
            share = concurrency_shares(project.settings)[state.shard]
            settings = replace(settings, concurrency=share)
        budget = Budget(project.state, settings, paced=state.unattended)
        self._session = Session(settings, project.state, budget, progress, state)
        self._version = version
        self._project = project

    def ask(
        self, questions: Sequence[Question], advance: Callable[[], None]
    ) -> list[Json | Failure | Pending]:
        """One result for each question. `advance` is told of each call that ends."""
        if not questions:
            return []
        pending: dict[str, Pending] = {}
        asked = self._with_keys(questions)
        shard = self._session.shared.shard
        if self._unanswered(asked) or (shard is None and leftovers(self._session.state)):
            # Runs take turns, and the second then finds the first one's replies.
            with holding_shares(self._project, shard, TURN_WAIT_SECONDS) as is_ours:
                if is_ours:
                    pending = _run(self._call(asked, advance))
                else:
                    self._session.stop(later("another run is still calling the judge"))
        saved = self._linked_replies(asked)
        results: list[Json | Failure | Pending] = []
        for key, question in asked:
            if result := self._result(question, saved.get(key)):
                results.append(result)
            elif not question.may_pay:
                results.append(pending.get(key, _LEFT_FOR_A_RUN))
            else:
                results.append(
                    self._session.halt or pending.get(key) or later("it is to be retried")
                )
        return results

    def tidy(self) -> None:
        """Collects ended batches and deletes their files, unless another run is at it."""
        with holding_shares(self._project, None, wait_seconds=0) as is_ours:
            if is_ours:
                _run(self._call([], lambda: None))

    def unpaid(self, questions: Sequence[Question]) -> list[Job]:
        """The calls that have no saved reply and are in no open batch."""
        return self._unpaid(self._with_keys(questions))

    def were_asked(self, questions: Sequence[Question]) -> list[bool]:
        """For each, whether it has a good saved reply or is in an open batch."""
        keys, sent = [*map(self._key, questions)], open_keys(self._session.state)
        saved = ledger.saved_replies(self._session.state, {*keys})
        return [key in sent or (key in saved and not saved[key][0].problem) for key in keys]

    def _unpaid(self, asked: _Keyed) -> list[Job]:
        sent = open_keys(self._session.state)
        return [job for job in self._unanswered(asked) if job.key not in sent]

    def _unanswered(self, asked: _Keyed) -> list[Job]:
        saved = ledger.saved_replies(self._session.state, {key for key, _ in asked})
        jobs: dict[str, Job] = {}
        for key, question in asked:
            reply = saved[key][0] if key in saved else None
            if question.may_pay and not (reply and _holds(reply, question)):
                rounds = reply.failed_rounds if reply else 0
                job = jobs.setdefault(key, Job(key, question.call, failed_rounds=rounds))
                job.turn_keys.add(question.turn_key)
        return [*jobs.values()]

    async def _call(self, asked: _Keyed, advance: Callable[[], None]) -> dict[str, Pending]:
        # The SDK takes most of a second to import, and saved replies need none of it.
        from quality_pipeline.scoring.backends.llm.batches import Batches
        from quality_pipeline.scoring.backends.llm.client import Connection, MissingSecretError
        from quality_pipeline.scoring.backends.llm.live import LiveCalls
        from quality_pipeline.scoring.backends.llm.outages import LiveRun

        session, pending = self._session, dict[str, Pending]()
        try:
            connection = Connection(session.settings)
        except MissingSecretError as error:
            session.stop(later(str(error)))
            return pending

        async with connection.sdk:
            batches = Batches(session, connection.sdk)

            def unsent() -> list[Job]:
                return [job for job in self._unpaid(asked) if job.key not in batches.deferred]

            if session.shared.shard is None:  # two shards would settle one batch twice
                await batches.collect()
            if session.settings.batch:
                await batches.send(unsent)
            else:
                live = LiveRun(session, LiveCalls(session, connection))
                pending = await live.run(unsent(), advance)
        return pending | batches.pending()

    def _linked_replies(self, asked: _Keyed) -> dict[str, ledger.SavedReply]:
        """A turn that borrows its twin's reply is linked to it too, so that either can find it."""
        links = {(key, question.turn_key) for key, question in asked}
        saved = ledger.saved_replies(self._session.state, {key for key, _ in links})
        with self._session.state.transaction() as connection:
            for key, turn_key in links:
                if key in saved and turn_key not in saved[key][1]:
                    ledger.save(connection, key, [turn_key], saved[key][0])
        return {key: reply for key, (reply, _) in saved.items()}

    def _result(self, question: Question, reply: ledger.SavedReply | None) -> Json | Failure | None:
        if reply is None or not _holds(reply, question):
            return None
        try:
            if reply.problem:
                return Failure(reply.problem)
            answer = _answer(reply, question.call)
        except BadReplyError as bad:
            return Failure(str(bad))
        self._session.progress.counts["wrapped_replies"] += answer.was_wrapped
        return answer.value

    def _with_keys(self, questions: Sequence[Question]) -> _Keyed:
        return [(self._key(question), question) for question in questions]

    def _key(self, question: Question) -> str:
        return digest(self._version + question.salt, question.call, question.repeat)


def tidy_batches(project: Project, progress: Progress) -> None:
    """Deletes what batches have left at the provider, for when no turn is due to bring that on."""
    if project.settings.uses_llm and any_rows(project.state):
        LlmBackend(project, "", progress, LlmState()).tidy()


def _run(work: Coroutine[Any, Any, _Result]) -> _Result:
    """Runs it to its end, in another thread if this one has an event loop, as a notebook's has."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(asyncio.run, work).result()
    return asyncio.run(work)


def _answer(reply: ledger.SavedReply, call: Call) -> Answer:
    """A batch's reply is saved without its call at hand, so it is first checked in full here."""
    check_prompt_was_read(reply.reply, call)
    return read_answer(reply.reply, call.schema)


def _holds(reply: ledger.SavedReply, question: Question) -> bool:
    if not question.retry_failed_before or reply.time >= question.retry_failed_before:
        return True
    try:
        return not reply.problem and bool(_answer(reply, question.call))
    except BadReplyError:
        return False
