"""Trouble that a log names outright, which the rules count."""

import re
from collections.abc import Iterable

from quality_pipeline.records import Json, Turn

THROTTLED = "throttled"
RERANK_UNIFORM = "rerank_uniform"

_RERANK_EVENT = "query.rerank.uniform"
_LONGEST_LINE = 500  # a longer text is a document that may merely mention the name
_THROTTLING = re.compile(
    r"(?<![\w.,-])429(?![\w-]|[.,]\d)|throttl|rate.?limit|too.?many.?requests|resource.?exhausted",
    re.IGNORECASE,
)
_THROTTLING_NAME = re.compile(r"(?:^|[(.#]|: )[Tt]hrottlingException\b")

# As the SDKs of AWS, OpenAI, Anthropic and Google word it. A bare 429 may be the app's own.
_THROTTLING_IN_A_LINE = re.compile(
    r"[Tt]hrottlingException|RateLimitError|Error code: 429\b|\b429 RESOURCE_EXHAUSTED"
)


def is_throttling(provider_error: str | None) -> bool:
    return bool(provider_error and _THROTTLING.search(provider_error))


def line_signal(line: Json) -> str | None:
    """A line that is no turn holds no documents, so a name counts anywhere, as in a stack trace."""
    text = "\n".join(_texts([line], depth=3))
    if _THROTTLING_IN_A_LINE.search(text):
        return THROTTLED
    return RERANK_UNIFORM if _RERANK_EVENT in text else None


def named_signals(values: Iterable[object], depth: int = 2) -> set[str]:
    found = set()
    for text in _texts(values, depth):
        if len(text) > _LONGEST_LINE:
            continue
        if _RERANK_EVENT in text:
            found.add(RERANK_UNIFORM)
        if "hrottlingException" in text and _THROTTLING_NAME.search(text):
            found.add(THROTTLED)
    return found


def turn_signals(turn: Turn) -> list[str]:
    if not (turn.signals or turn.tags or turn.guard_flags or turn.metadata or turn.provider_error):
        return []
    found = {*turn.signals}
    if turn.tags or turn.guard_flags or turn.metadata:
        found |= named_signals([turn.tags, turn.guard_flags, turn.metadata], depth=3)
    if is_throttling(turn.provider_error):
        found.add(THROTTLED)
    return sorted(found)


def _texts(values: Iterable[object], depth: int) -> list[str]:
    """The strings, and the keys whose value is set: a counter at zero names no trouble."""
    texts = []
    for levels_left in range(depth, -1, -1):
        inner: list[object] = []
        for value in values:
            if isinstance(value, str):
                texts.append(value)
            elif levels_left and isinstance(value, list):
                inner += value
            elif levels_left and isinstance(value, dict):
                inner += [*value.values(), *filter(value.get, value)]
        values = inner
    return texts
