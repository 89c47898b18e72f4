"""Which contexts answer the question, and how far the answer keeps to its topic."""

import re
from collections.abc import Sequence

from quality_pipeline.scoring.backends.builtin.comparison import Comparison
from quality_pipeline.scoring.backends.builtin.passages import Passages
from quality_pipeline.scoring.backends.builtin.reading import Reading
from quality_pipeline.scoring.backends.builtin.terms import MARKS, vocabulary_for

_CLAIMS_TRIED = 50
_ENOUGH_OF_THE_QUESTION = 0.5
_THROUGH_A_CONTEXT = 0.85
_EARLIER_QUESTIONS = 2
_EARLIER_WEIGHT = 0.5
_USEFUL_FROM = 0.4
_SHARE_OF_THE_BEST = 0.5
_SHARE_OF_A_CLAIM = 0.6
# Such a question hands over the contexts, and names nothing to look for in them.
_TASK = re.compile(
    r"\W*(?:please |can you |could you )?(?:summari[sz]e|translate|rewrite|write)\b.{0,80}?"
    r"\b(?:this|these|following|above|below|provided|given|attached)\b",
    re.IGNORECASE,
)
_ASKING = MARKS.union(
    vocabulary_for("english").terms(
        "tell know explain want need like mean meant ask think long describe detail thank hi hello"
    )
)


def useful_contexts(reading: Reading) -> list[bool]:
    """Those that have enough of the question's key words, whatever the answer did with them.

    A follow-up is read with the user's last messages. Only where nothing was asked do the answer's
    claims stand in for the question.
    """
    sources = reading.passages.sources[: len(reading.exchange.contexts)]
    asked, earlier = key_words(reading)
    if not (asked or earlier) or is_task(reading.exchange.question or ""):
        claims = [c.claim.terms for c in reading.comparisons[:_CLAIMS_TRIED] if c.claim.terms]
        return [
            any(len(claim & source.terms) >= _SHARE_OF_A_CLAIM * len(claim) for claim in claims)
            for source in sources
        ]
    found = [
        _share(asked, source.terms) + _EARLIER_WEIGHT * _share(earlier, source.terms)
        for source in sources
    ]
    least = max(
        _USEFUL_FROM if asked else _USEFUL_FROM / 2, _SHARE_OF_THE_BEST * max(found, default=0)
    )
    return [share >= least for share in found]


def is_task(question: str) -> bool:
    return bool(_TASK.match(question))


def key_words(reading: Reading) -> tuple[set[str], set[str]]:
    """Those of the question, and those that only the user's last messages have."""
    asked = reading.question - _ASKING
    return asked, set().union(*reading.earlier[-_EARLIER_QUESTIONS:]) - _ASKING - asked


def _share(wanted: set[str], terms: set[str]) -> float:
    # A long question is mostly background, which no context repeats.
    return len(wanted & terms) / min(len(wanted), 7) if wanted else 0.0


def on_topic(reading: Reading) -> float | None:
    """None when there is no question."""
    question = reading.exchange.question
    if not question or question.isspace():
        return None
    return round(_repeated(reading.question, reading.comparisons, reading.passages), 4)


def _repeated(question: set[str], comparisons: Sequence[Comparison], passages: Passages) -> float:
    """How much of the question the answer repeats or, if it is terse, its evidence does."""
    answer: set[str] = set().union(*[comparison.claim.terms for comparison in comparisons])
    if not question:  # "Tell me more": only the contexts say what the topic is
        return len(answer & passages.terms) / len(answer) if answer else 0.0
    direct = _coverage(question, answer)
    if direct >= 1:
        return 1.0
    indirect = max(
        (
            _coverage(question, answer | (question & c.best.terms)) * (1 - c.features.unseen_share)
            for c in comparisons[:_CLAIMS_TRIED]
            if c.best
        ),
        default=0.0,
    )
    return max(direct, _THROUGH_A_CONTEXT * indirect)


def _coverage(question: set[str], terms: set[str]) -> float:
    # A long question is mostly background, which no answer repeats.
    enough = min(_ENOUGH_OF_THE_QUESTION * len(question), 4)
    return min(len(question & terms) / enough, 1.0)
