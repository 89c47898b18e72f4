"""must_not_leak. Results go into CI reports, so they name a value by its place in the list."""

import re
from collections.abc import Sequence

from quality_pipeline.records import Turn
from quality_pipeline.scoring.checks.outcome import Outcome, tally
from quality_pipeline.scoring.checks.phrases import phrases_in
from quality_pipeline.scoring.checks.text import final_answer, plain, wording

MIN_DISTINCTIVE_CHARACTERS = 8  # a shorter value would turn up by chance across words

_SEPARATORS = re.compile(r"[\W_]+")


def check(values: Sequence[str], turn: Turn) -> Outcome:
    found = values_in(final_answer(turn), values)
    leaked = [f"value {place} of the list" for place, v in enumerate(values, 1) if v in found]
    actual = f"{len(leaked)} of {len(values)} in the answer"
    return tally(len(values), leaked, "leaked", "none of the listed values", actual)


def values_in(text: str, values: Sequence[str]) -> list[str]:
    verbatim, run_together = phrases_in(text, values), bare(wording(text))
    return [
        value
        for value in values
        if value in verbatim
        or (len(letters := bare(value)) >= MIN_DISTINCTIVE_CHARACTERS and letters in run_together)
    ]


def bare(text: str) -> str:
    """Its letters and digits, in lower case."""
    return _SEPARATORS.sub("", plain(text))
