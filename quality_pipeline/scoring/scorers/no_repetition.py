"""Finds answers in which a model has begun to loop."""

import re
from collections import Counter

from quality_pipeline.records import Turn
from quality_pipeline.scoring.scorer import Outcome, Scorer

RUN = 12  # words; shorter phrases recur in any list or table

# Chinese and Japanese have no spaces, so each character counts as a word.
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|\w+")


class NoRepetition(Scorer):
    kind = "repetition"
    description = f"The share of an answer's runs of {RUN} words that it has not said before."

    def score(self, turn: Turn) -> Outcome:
        words = _WORD.findall((turn.answer or "").casefold())
        runs = Counter(zip(*(words[start:] for start in range(RUN)), strict=False))
        if len(runs) == runs.total():
            return self.scored(1.0)
        ((run, times),) = runs.most_common(1)
        return self.scored(len(runs) / runs.total(), f'It says "{" ".join(run)}" {times} times.')
