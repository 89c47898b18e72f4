"""Whose a logged error is."""

import re
from collections.abc import Sequence

from quality_pipeline.records import ToolCall

# Exceptions of Python and JavaScript that no provider's client raises for a reply.
_OWN_ERROR = re.compile(
    r"(?:HTTP 500:? )?(?:Key|Index|Attribute|Name|UnboundLocal|ZeroDivision|Assertion|Import"
    r"|ModuleNotFound|FileNotFound|NotImplemented|Reference|Type(?!Error: (?:fetch|terminated)))"
    r"Error\b"
)
_SHORTEST_COPIED = 30  # characters; "timed out" could be anybody's
_COMPARED = 100  # a turn's error is stored shortened


def lasting_failure(calls: Sequence[ToolCall]) -> int | None:
    """The place of the last failed call after which its tool did not work."""
    last = {call.name: place for place, call in enumerate(calls)}
    return max((place for place in last.values() if calls[place].error), default=None)


def is_error_of(call: ToolCall, error: str) -> bool:
    """Whether the error that ended a turn is this failed call's, passed on."""
    own = (call.error or "").strip()[:_COMPARED]
    is_its = own == error or len(own) >= _SHORTEST_COPIED or call.name in error
    return bool(own) and own in error and is_its


def is_own_error(error: str) -> bool:
    return bool(_OWN_ERROR.match(error))
