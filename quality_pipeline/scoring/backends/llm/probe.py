"""A call about a tiny made-up turn. If it fails too, the fault is not in the user's turns."""

import secrets

from quality_pipeline.config import JudgeSettings
from quality_pipeline.records import Context, Exchange
from quality_pipeline.scoring.backends.llm import prompt
from quality_pipeline.scoring.backends.llm.calls import Job

PROBE_QUESTION = "What colour is the sample box?"

_KEY_START = "probe-"
_FACT = "The sample box is green."


def new_probe(settings: JudgeSettings) -> Job:
    """Each differs from the last, so that no gateway can answer it from a cache."""
    key = _KEY_START + secrets.token_hex(8)
    exchange = Exchange(PROBE_QUESTION, _FACT, [Context(_FACT, key)])
    return Job(key, prompt.first_calls(exchange, [_FACT], settings)[0])


def is_probe(key: str) -> bool:
    return key.startswith(_KEY_START)
