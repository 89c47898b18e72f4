"""python: a function of the user's own."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from quality_pipeline.config import Section, Share
from quality_pipeline.errors import TargetError
from quality_pipeline.records import Turn
from quality_pipeline.scoring.checks.outcome import Outcome
from quality_pipeline.user_code.functions import call_function, load_function
from quality_pipeline.user_code.turn_functions import arguments_of

TIMEOUT_SECONDS = 60


class _Verdict(Section, frozen=True):
    passed: bool
    reason: str | None = None
    score: Share | None = None


def prepare(spec: str, folder: Path) -> tuple[str, Callable[..., Any]]:
    return spec, load_function(spec, folder)


def check(prepared: tuple[str, Callable[..., Any]], turn: Turn) -> Outcome:
    spec, function = prepared
    try:
        verdict = _verdict(call_function(function, arguments_of(turn), TIMEOUT_SECONDS))
    except TargetError as error:
        raise TargetError(f"{spec}: {error}") from None
    score = float(verdict.passed) if verdict.score is None else verdict.score
    reason = verdict.reason or f"{spec} returned {verdict.passed}"
    return Outcome(verdict.passed, score, reason, f"{spec} to pass", turn.answer or "no answer")


def _verdict(returned: Any) -> _Verdict:
    if isinstance(returned, dict):
        named = returned
    else:
        values = returned if isinstance(returned, tuple) else (returned,)
        named = dict(zip(_Verdict.__struct_fields__, values, strict=False))
    plain = {key: v.item() if isinstance(v, np.generic) else v for key, v in named.items()}
    try:
        return msgspec.convert(plain, _Verdict)
    except msgspec.ValidationError as error:
        raise TargetError(
            f"must return a bool, (passed, reason) or {{passed, reason, score}}: {error}"
        ) from None
