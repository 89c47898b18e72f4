"""grounded: each value that was extracted is in the source."""

import re
from collections.abc import Sequence

from quality_pipeline.records import Turn
from quality_pipeline.scoring.checks.known_figures import KnownFigures
from quality_pipeline.scoring.checks.mentions import find_mentions
from quality_pipeline.scoring.checks.outcome import CannotEvaluateError, Outcome, tally
from quality_pipeline.scoring.checks.structured import (
    MISSING,
    field_at,
    json_answer,
    not_json,
    shown,
)
from quality_pipeline.scoring.checks.text import evidence, leaves, plain

# A number is one token, so that 200 is not in 1,200. So is each character of an unspaced script.
_TOKEN = re.compile(r"\d+(?:[.,]\d+)*|[^\W\d_\u0e00-\u0e7f\u3040-\u9fff]+|[^\W_]")


def check(paths: Sequence[str] | bool, turn: Turn) -> Outcome:
    if (document := json_answer(turn)) is MISSING:
        return not_json(turn)
    if not (texts := evidence(turn)):
        raise CannotEvaluateError("there is no source: no question, context or tool result")
    source, known = "\n".join(map(_tokens, texts)), KnownFigures(texts)
    named = {"": document} if isinstance(paths, bool) else {p: field_at(document, p) for p in paths}
    absent = [f"{path} is missing" for path, value in named.items() if value is MISSING]
    extracted = leaves([value for value in named.values() if value is not MISSING])
    values = [value for value in extracted if not isinstance(value, bool) and str(value).strip()]
    wrong = absent + [shown(v) for v in values if not _is_grounded(str(v), source, known)]
    expected = "only values from the source"
    return tally(len(values) + len(absent), wrong, "not in the source", expected, shown(document))


def _is_grounded(value: str, source: str, known: KnownFigures) -> bool:
    """As written or, for a number, date or time, in any format."""
    mentions = find_mentions(value)
    if len(mentions) == 1 and not _TOKEN.search(value.replace(mentions[0].text, "", 1)):
        return known.has(mentions[0], rounded=False)
    return _tokens(value) in source or not _TOKEN.search(value)


def _tokens(text: str) -> str:
    return f" {' '.join(_TOKEN.findall(plain(text)))} "
