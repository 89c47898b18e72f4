"""Hashes by which a call with no session id is known to continue another."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from hashlib import blake2b
from itertools import takewhile

from quality_pipeline.records import Message, Turn
from quality_pipeline.text.reasoning import without_reasoning

TRAIL_EXCHANGES = 4
TRAIL_COLUMNS = ("trail", "depth", "exchange_hash", "step_hash")


def trail_values(turn: Turn) -> tuple[list[int], int, int | None, int]:
    """The turn's values of `TRAIL_COLUMNS`."""
    question, calls = turn.question or "", turn.tool_calls or turn.planned_calls
    trail, depth, opening = [], 0, question
    if turn.history:
        exchanges = [*_exchanges_backwards(turn.history)]
        trail = [_logged_exchange(*exchange) for exchange in reversed(exchanges[:TRAIL_EXCHANGES])]
        depth = len(exchanges)
        # An app may add text to a tool's result.
        opening = [*unanswered_messages(turn), question][0]
    first_call = (calls[0].name, calls[0].arguments or "") if calls else ()
    step = _hash(f"{turn.user_id} {depth} {trail}", opening, *first_call)
    own = _hash(question, turn.answer) if turn.answer and turn.is_synthesis else None
    return trail, depth, own, step


def unanswered_messages(turn: Turn) -> list[str]:
    """What the user wrote just before the question, with no reply between."""
    last = takewhile(lambda message: message.role == "user", reversed(turn.history))
    return [message.content for message in last][::-1]


def _exchanges_backwards(history: Sequence[Message]) -> Iterator[tuple[str, str]]:
    """Each question with the last thing that the bot said to it, the newest first."""
    answer = None
    for role, text in reversed(history):
        if role == "assistant":
            answer = answer or text
        elif role == "user" and answer:
            yield text, answer
            answer = None


@lru_cache(maxsize=256)  # each later call of a conversation repeats it
def _logged_exchange(question: str, answer: str) -> int:
    return _hash(question, without_reasoning(answer))


def _hash(*texts: str) -> int:
    joined = "\0".join(map(str.strip, texts)).encode(errors="replace")
    return int.from_bytes(blake2b(joined, digest_size=7).digest())
