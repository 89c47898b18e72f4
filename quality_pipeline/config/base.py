"""What every table of the settings is made of."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta

Share = Annotated[float, Meta(ge=0, le=1)]
Count = Annotated[int, Meta(gt=0)]
Dollars = Annotated[float, Meta(ge=0, le=1e9)]
Text = Annotated[str, Meta(pattern=r"\S")]
# fmt: off
Field = Literal[
    "id", "event_id", "time", "app", "surface", "model", "prompt_version", "user_id", "session_id",
    "trace_id", "latency_ms", "tags", "rating", "guard_flags", "decision", "input_tokens",
    "output_tokens", "cost_usd", "question", "answer", "reference", "history", "contexts",
    "tool_calls", "url", "status", "error", "content_type", "request", "response", "request_zstd",
    "response_zstd", "response_base64", "instructions",
]
# fmt: on


class Section(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A table of the settings file. `__post_init__` raises ValueError, naming the key.

    The docstring below a key is its description in docs/reference/.
    """
