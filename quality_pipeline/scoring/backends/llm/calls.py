"""One question to the model, and the request that carries it."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple

import msgspec

from quality_pipeline.config import JudgeSettings
from quality_pipeline.records import Json
from quality_pipeline.scoring.backends.judges import Failure

CHARACTERS_A_TOKEN = 4
_WARMER_A_TRY = 0.2
_TEMPLATE_TOKENS = 200  # generous for any server's chat template


class Call(NamedTuple):
    instructions: str
    data: str
    schema: Json

    @property
    def characters(self) -> int:
        return len(self.instructions) + len(self.data)

    @property
    def sent_bytes(self) -> int:
        return len(msgspec.json.encode(self))

    @property
    def most_input_tokens(self) -> int:
        """No tokeniser makes more than one token of a byte."""
        return self.sent_bytes + _TEMPLATE_TOKENS


@dataclass
class Job:
    """A call with no saved reply. Turns that look the same to the judge share one."""

    key: str
    call: Call
    turn_keys: set[str] = field(default_factory=set)
    failed_rounds: int = 0  # how often it has ended in an error before


def too_long(calls: Collection[Call], settings: JudgeSettings) -> Failure | None:
    """The failure of a turn that has a prompt past the limit."""
    longest = max((call.characters for call in calls), default=0)
    if longest <= settings.max_prompt_characters:
        return None
    return Failure(
        f"too_long: the prompt has {longest:,} characters, and [judge] "
        f"max_prompt_characters is {settings.max_prompt_characters:,}"
    )


def sampling_parameters(settings: JudgeSettings) -> Json:
    """Before `omit_parameters`: leaving out what the server refuses does not make a new judge."""
    return {"temperature": settings.temperature} | settings.parameters


def request_body(call: Call, settings: JudgeSettings, refused: Collection[str]) -> Json:
    left_out = {*refused, *settings.omit_parameters}
    limit = "max_tokens" if "max_completion_tokens" in left_out else "max_completion_tokens"
    optional = sampling_parameters(settings) | {
        limit: settings.max_output_tokens,
        "response_format": {
            "type": "json_schema",
            "json_schema": {"name": "judgement", "strict": True, "schema": call.schema},
        },
    }
    return {
        "model": settings.model,
        "messages": [
            {"role": "system", "content": call.instructions},
            {"role": "user", "content": call.data},
        ],
    } | {name: value for name, value in optional.items() if name not in left_out}


def is_greedy(body: Json) -> bool:
    """Whether the same request is bound to get the same reply."""
    return body.get("temperature") == 0


def varied(body: Json, bad_replies: int) -> Json:
    """The request for a further try, changed just enough that its reply can differ."""
    changes: Json = {}
    if bad_replies and is_greedy(body):
        changes["temperature"] = min(round(_WARMER_A_TRY * bad_replies, 1), 1.0)
    if isinstance(seed := body.get("seed"), int):
        changes["seed"] = seed + bad_replies
    return body | changes
