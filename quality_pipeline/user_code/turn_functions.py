"""What a team's function of a turn is given, and what it may return as a score."""

from collections.abc import Callable
from copy import deepcopy
from numbers import Real
from typing import Any, Literal, NamedTuple

from quality_pipeline.errors import TargetError
from quality_pipeline.records import Turn
from quality_pipeline.user_code.functions import call_function

_GIVEN = ("answer", "question", "reference", "contexts", "tool_calls", "history")
_RETURNS = 'must return a bool or a number from 0 to 1, alone or with a reason, or {"skip": why}'


class Returned(NamedTuple):
    kind: Literal["score", "skip", "failed", "timed_out"]
    value: float | None = None
    text: str | None = None


def arguments_of(turn: Turn) -> dict[str, Any]:
    """They are copies, so that the function's edits do not reach the record."""
    copy = deepcopy(turn)
    return {name: getattr(copy, name) for name in _GIVEN} | {"turn": copy}


def check_turn(function: Callable[..., Any], turn: Turn, seconds: float) -> Returned:
    """Calls a check's function, for whether the turn passed. Never raises."""
    return score_turn(function, turn, seconds, _read_pass)


def score_turn(
    function: Callable[..., Any],
    turn: Turn,
    seconds: float,
    read: Callable[[Any], Returned] | None = None,
) -> Returned:
    """Calls a scorer's function. Never raises."""
    try:
        return (read or _read)(call_function(function, arguments_of(turn), seconds))
    except TargetError as error:
        kind: Any = "timed_out" if str(error).startswith("timed out") else "failed"
        return Returned(kind, text=str(error))


def _read_pass(returned: Any) -> Returned:
    if isinstance(returned, dict):
        return _read(returned | {"score": None})
    return _read(returned[:2] if isinstance(returned, tuple) else returned)


def _read(returned: Any) -> Returned:
    value, reason = returned, None
    if isinstance(returned, dict) and returned.get("skip"):
        return Returned("skip", text=str(returned["skip"]))
    if isinstance(returned, dict):
        value = next((returned[k] for k in ("score", "passed") if returned.get(k) is not None), {})
        reason = returned.get("reason")
    elif (
        isinstance(returned, tuple) and 0 < len(returned) <= 3
    ):  # a check's (passed, reason, score)
        value, reason, score = (*returned, None, None)[:3]
        value = value if score is None else score
    if getattr(value, "shape", None) == ():  # one of NumPy's numbers or booleans
        value = value.item()
    if not (isinstance(value, Real) and 0 <= float(value) <= 1):
        raise TargetError(f"the function {_RETURNS}, not {returned!r:.60}")
    return Returned("score", float(value), None if reason is None else str(reason))
