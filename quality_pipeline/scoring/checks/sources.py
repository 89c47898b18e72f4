"""expected_sources, and the names by which a context is known."""

import re
from collections.abc import Iterable, Sequence

from quality_pipeline.records import Context, Turn
from quality_pipeline.scoring.checks.outcome import CannotEvaluateError, Outcome, listed, tally
from quality_pipeline.scoring.checks.text import plain

_EXTENSION = re.compile(r"\.[a-z][a-z\d]{1,4}$")


def check(wanted: Sequence[str], turn: Turn) -> Outcome:
    if turn.contexts is None:
        raise CannotEvaluateError("no contexts were recorded")
    known = names_of(turn.contexts)
    missing = [name for name in wanted if source_name(name) not in known]
    actual = listed(context.source or context.title or "unnamed" for context in turn.contexts)
    return tally(len(wanted), missing, "not retrieved", listed(wanted), actual)


def source_name(text: str) -> str:
    return plain(text).replace("\\", "/").rstrip("/")


def names_of(contexts: Iterable[Context]) -> set[str]:
    """Titles, and sources with or without their folders, extension and #fragment."""
    names = set()
    for context in contexts:
        source = source_name(context.source or "")
        names |= {source, source_name(context.title or "")}
        steps = source.partition("#")[0].split("/")[-20:]
        for start in range(len(steps)):
            path = "/".join(steps[start:])
            names |= {path, _EXTENSION.sub("", path)}
    return names - {""}
