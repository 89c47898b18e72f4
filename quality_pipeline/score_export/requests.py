"""What both kinds of receiver share: a request that ends in time, and what its status means."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence

import httpx2

from quality_pipeline.errors import TargetError
from quality_pipeline.evals.http_calls import without_secrets
from quality_pipeline.monitor.notifiers.message import SENDER, NotSentError
from quality_pipeline.monitor.notifiers.posting import explaining_failure
from quality_pipeline.score_export.scores import Answer, Score, Send
from quality_pipeline.scoring.backends.llm.failures import retry_after
from quality_pipeline.user_code.deadlines import within

_BUSY = (429, 502, 503, 504)
_ID_OR_TOKEN = re.compile(r"\S{25,}|[\w-]{8,}")


class TooLargeError(Exception):
    """The receiver takes no request of this size."""


def answer_to(request: Callable[[], httpx2.Response], seconds: float) -> httpx2.Response:
    try:
        with explaining_failure("the URL", seconds):
            return within(seconds, request, SENDER)
    except TargetError:
        raise NotSentError(f"no answer within {seconds:g} s", "down", is_unsure=True) from None


def check_status(response: httpx2.Response, credentials: str) -> None:
    """Any failure leaves the scores waiting, since a wrong key or address can be put right."""
    status = response.status_code
    if status == 413:
        raise TooLargeError
    if response.is_success:
        return
    hint = ""
    if status in (401, 403):
        hint = f"; check {credentials}"
    elif status in (404, 405) or response.is_redirect:
        hint = "; check the URL"
    wait = retry_after(response.headers)
    raise NotSentError(
        f"HTTP {status}{hint}",
        "passing" if status in _BUSY else "down",
        wait,
        is_unsure=status >= 500 and status != 503,
    )


def halving(send: Send, scores: Sequence[Score]) -> Iterator[Answer]:
    """Sends the scores in parts that the receiver finds small enough."""
    try:
        yield from send(scores)
    except TooLargeError:
        if len(scores) == 1:
            yield Answer(scores, "HTTP 413")
            return
        yield from halving(send, scores[: len(scores) // 2])
        yield from halving(send, scores[len(scores) // 2 :])


def reason(what: str, said: str, scores: Sequence[Score], secrets: Iterable[str]) -> str:
    """With the receiver's words, less all that it may repeat of the request. It reaches logs."""
    if any(score.explanation for score in scores):
        return what
    subjects = {score.subject for score in scores}
    ids = (name for s in subjects for name in (s.subject_id, s.session_id, s.trace_id) if name)
    words = _ID_OR_TOKEN.sub(_unless_a_word, without_secrets(said, [*secrets, *ids]))
    return f"{what} ({words[:200]})" if words else what


def _unless_a_word(found: re.Match[str]) -> str:
    return found[0] if len(found[0]) < 25 and not any(map(str.isdigit, found[0])) else "***"
