"""A completion's text as the JSON that was asked for."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import msgspec

from quality_pipeline.records import Json
from quality_pipeline.scoring.backends.llm.schema import mismatch

CUT_OFF = (
    "truncated: the reply was cut off; raise [judge] max_output_tokens, "
    "then use `quality rejudge --errors`"
)

_THINK_END = re.compile(r"</(?:think|thinking|reasoning)>")
_THINK_START = re.compile(r"<(?:think|thinking|reasoning)>")
_FENCE_START = re.compile(r"```[a-zA-Z]{0,8}")
_THINK_BLOCKS_TRIED = 8


class BadReplyError(ValueError):
    """Its message is the reason that is stored: a code, then the detail."""


class UnfinishedError(BadReplyError):
    """The reply was cut off, or the model or its filter declined."""


class NoCompletionError(BadReplyError):
    """The response is not the model's."""


class _Message(msgspec.Struct):
    content: str | list[dict[str, Any]] | None = None
    refusal: str | None = None


class _Choice(msgspec.Struct):
    message: _Message
    finish_reason: str | None = None


class _Completion(msgspec.Struct):
    choices: list[_Choice]


class Usage(msgspec.Struct):
    prompt_tokens: int
    completion_tokens: int
    total_tokens: int | None = None

    @property
    def output_tokens(self) -> int:
        """Some servers count reasoning only in the total."""
        return max(self.completion_tokens, (self.total_tokens or 0) - self.prompt_tokens)


class _Billed(msgspec.Struct):
    usage: Usage


class Answer(NamedTuple):
    value: Json
    was_wrapped: bool  # in a think block or a code fence


def usage_of(body: str) -> Usage | None:
    try:
        usage = msgspec.json.decode(body, type=_Billed).usage
    except msgspec.DecodeError:
        return None
    return usage if usage.prompt_tokens > 0 and usage.completion_tokens >= 0 else None


def read_answer(body: str, schema: Json | None) -> Answer:
    """Wrappers are taken off, but the JSON is never repaired: a repair is a guess at a verdict."""
    text = _completion_text(body).strip()
    for candidate in _unwrapped(text):
        try:
            value = msgspec.json.decode(candidate)
        except (msgspec.DecodeError, RecursionError):
            continue
        json.loads(candidate, object_pairs_hook=_refuse_repeated_keys)
        if schema and (problem := mismatch(value, schema)):
            raise BadReplyError(f"invalid_reply: {problem}")
        return Answer(value, candidate != text)
    raise BadReplyError("invalid_reply: the reply is not JSON")


def _refuse_repeated_keys(pairs: list[tuple[str, object]]) -> None:
    if len(dict(pairs)) < len(pairs):
        raise BadReplyError("invalid_reply: the reply gives a key twice")


def _completion_text(body: str) -> str:
    try:
        (first, *_) = msgspec.json.decode(body, type=_Completion).choices
    except (ValueError, RecursionError):
        raise NoCompletionError("invalid_reply: the response is not a chat completion") from None
    if first.finish_reason == "length":
        raise UnfinishedError(CUT_OFF)
    if first.finish_reason == "content_filter" or first.message.refusal:
        raise UnfinishedError("judge_declined: the model or its filter would not judge this turn")
    content = first.message.content or ""
    if isinstance(content, str):
        return content
    return "".join(str(part.get("text", "")) for part in content if part.get("type") == "text")


def _unwrapped(text: str) -> Iterator[str]:
    """Readings of the text, strictest first. What stands inside a think block is only a draft."""
    ends = [found.end() for found in _THINK_END.finditer(text)][:_THINK_BLOCKS_TRIED]
    for start in (0, *ends):
        rest = text[start:].strip()
        yield rest
        opening, closing = _FENCE_START.search(rest), rest.rfind("```")
        if opening and closing >= opening.end():
            outside = rest[: opening.start()] + rest[closing:]
            if not _THINK_START.search(outside) and not _THINK_END.search(outside):
                yield rest[opening.end() : closing]
