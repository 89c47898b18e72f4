"""A score on its way out, and what a receiver is to the rest of the package."""

from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from quality_pipeline.digests import digest
from quality_pipeline.formats.traces.echoes import ID_PREFIX
from quality_pipeline.records import Level


class Subject(NamedTuple):
    """A turn or a conversation. One that is no longer stored has only its key and time."""

    subject_key: str
    time: datetime
    level: Level | None = None
    subject_id: str | None = None
    app: str | None = None
    session_id: str | None = None
    trace_id: str | None = None
    span_id: str | None = None
    response_id: str | None = None
    environment: str | None = None
    is_of_session: bool = False  # its scores belong on its session, and on no one trace


class Score(NamedTuple):
    subject: Subject
    metric: str
    stamp: str | None  # None takes back the score that was sent
    status: str = "withdrawn"  # or else ok, skipped or error
    value: float | None = None
    scorer: str | None = None
    version: str | None = None
    explanation: str | None = None
    caveat: str | None = None
    is_resend: bool = False

    @property
    def id(self) -> str:
        """Receivers keep it, so it must never be made in another way."""
        return ID_PREFIX + digest(self.subject.subject_key, self.metric)


class Answer(NamedTuple):
    scores: Sequence[Score]
    refusal: str | None = None  # why they are refused for good; None if they were taken


# Answers for each request as it is made. Raises NotSentError for whatever is left.
# The kind `throttled` means that only withdrawals are left, and that other scores are welcome.
Send = Callable[[Sequence[Score]], Iterator[Answer]]
