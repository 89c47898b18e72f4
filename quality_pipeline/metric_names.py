"""The names of the metrics and scorers that every project has, which a team cannot use again."""

import re

GROUNDEDNESS = "groundedness"
OWN_SCORES = "own"  # stands as the scorer of what a team reports itself
THUMBS_DOWN = "thumbs_down"

# In the order in which a stored score lists them.
GROUNDEDNESS_METRICS = ("faithfulness", "context_precision", "answer_relevancy", "risk")
RATES = ("refusal_rate", "no_context_rate", "answered_without_context_rate", "parse_failure_rate")

LONGEST_NAME = 64
RESERVED = frozenset(
    {
        *(GROUNDEDNESS, OWN_SCORES, THUMBS_DOWN, *GROUNDEDNESS_METRICS, *RATES),
        *("cost", "latency", "time"),  # turns are sorted by these too
        *("turn_id", "judge_status", "reason"),  # the other columns that `evaluate` gives
    }
)

_FAULT = re.compile(
    r"(?i)toxic|hallucinat|harmful|jailbr|thumbs.?down|(?<![a-z])(?:pii|bias)(?![a-z])"
)
_NEGATION = re.compile(r"(?i)(?<![a-z])(?:non|(?:no|not|free|safe|pass)(?![a-z]))")


def is_usable_name(name: str) -> bool:
    """Whether a team's own score may be called this."""
    return 0 < len(name) <= LONGEST_NAME and name.isprintable() and name.lower() not in RESERVED


def is_higher_better(name: str) -> bool:
    """The way of an own score that has no setting. Some name a fault, as `toxicity` does."""
    return not _FAULT.search(name) or bool(_NEGATION.search(name))
