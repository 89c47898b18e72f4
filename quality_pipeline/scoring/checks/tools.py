"""must_call_tools."""

from collections.abc import Sequence
from fnmatch import fnmatchcase

from quality_pipeline.records import Turn
from quality_pipeline.scoring.checks.outcome import Outcome, listed, tally


def check(patterns: Sequence[str], turn: Turn) -> Outcome:
    called = dict.fromkeys(call.name for call in turn.tool_calls)
    missing = [p for p in patterns if not any(fnmatchcase(name, p.strip()) for name in called)]
    return tally(len(patterns), missing, "not called", listed(patterns), listed(called))
