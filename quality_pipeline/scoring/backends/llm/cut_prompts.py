"""Notices a server that read only part of a prompt and answered all the same, as Ollama does."""

import re

import msgspec

from quality_pipeline.records import Json
from quality_pipeline.scoring.backends.llm.calls import Call
from quality_pipeline.scoring.backends.llm.replies import BadReplyError, usage_of

_SMALLEST_WINDOW = 500  # a lower count is a placeholder, or leaves out a cache
_USUAL_BYTES_A_TOKEN = 6  # up to here a count is believed without a look at the text
_TOKENS_A_PIECE = 0.9  # a margin, since a tokeniser may join a few pieces

_HAN = "\u3400-\u9fff"
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff"  # Thai to Khmer, and kana
_MARKS = "\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0dff"  # and India's scripts, rich in them
# A piece is about the most that one token holds. Spaces, rules and symbols count for nothing.
_PIECE = re.compile(
    rf"""
    ([{_HAN}]{{1,4}}?)\1{{2,15}}
    | [{_HAN}]{{1,4}}
    | [{_UNSPACED}]{{1,8}}
    | (?:[^\W_{_HAN}{_UNSPACED}]|[{_MARKS}]|(?<=\w)['’](?=\w)){{1,20}}
    | (?<=\w)[,.:;!?"]+(?=[\s"{{\[]|$)  # the punctuation that ends a phrase or a JSON string
    """,
    re.VERBOSE,
)
_ESCAPE = re.compile(r"\\(?:u[0-9a-f]{4}|.)")


class CutPromptError(BadReplyError):
    """The model did not see the whole turn."""


class _Counted(msgspec.Struct):
    usage: Json


def check_prompt_was_read(body: str, call: Call) -> None:
    """Raises if the reply reports fewer prompt tokens than any tokeniser makes of the prompt."""
    usage = usage_of(body)
    if not usage or usage.prompt_tokens < _SMALLEST_WINDOW:
        return
    text = f"{call.instructions} {call.data}"
    # Some servers count cached tokens apart, and nothing says which, so they are always added.
    read = max(
        usage.prompt_tokens + _cached_tokens(msgspec.json.decode(body, type=_Counted).usage),
        (usage.total_tokens or 0) - usage.completion_tokens,
    )
    if read * _USUAL_BYTES_A_TOKEN < len(text.encode()) and read < fewest_tokens(text):
        raise CutPromptError(
            f"too_long: the server read only {usage.prompt_tokens:,} tokens of a prompt of "
            f"{call.characters:,} characters; raise its context window (for Ollama, "
            "OLLAMA_CONTEXT_LENGTH), then use `quality rejudge --errors`"
        )


def fewest_tokens(text: str) -> int:
    """A floor under the number of tokens that a model's tokeniser makes of the text."""
    return int(_TOKENS_A_PIECE * len(_PIECE.findall(_ESCAPE.sub(" ", text))))


def _cached_tokens(usage: Json) -> int:
    """The sum of the counts that name a cache, such as `cache_read_input_tokens`."""
    details = (value for value in usage.values() if isinstance(value, dict))
    return sum(
        count
        for part in (usage, *details)
        for name, count in part.items()
        if "cache" in name.lower() and "miss" not in name and isinstance(count, int)
    )
