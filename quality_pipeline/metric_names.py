"""The names of the metrics and scorers that every project has, which a team cannot use again."""

import re
from typing import get_args

from quality_pipeline.records import ConversationOutcome, SignalName

GROUNDEDNESS = "groundedness"
OWN_SCORES = "own"  # stands as the scorer of what a team reports itself
OWN_CONVERSATION_SCORES = "own_of_conversations"
THUMBS_DOWN = "thumbs_down"
SIGNALS, OUTCOME = "signals", "outcome"  # the scorers of the next two
SIGNAL_METRICS: tuple[str, ...] = get_args(SignalName)
OUTCOME_METRICS = {name: f"outcome_{name}" for name in get_args(ConversationOutcome)}

CLAIM_RISK = "claim_risk"
DOUBTFUL_FROM = 0.5  # an answer with no evidence and such a claim risk is listed as a bad one
# These have columns in `daily_aggregates`, and a value only when the turn is graded.
FIRST_METRICS = ("faithfulness", "context_precision", "answer_relevancy", "risk")
# In the order in which a stored score lists them.
GROUNDEDNESS_METRICS = (*FIRST_METRICS, CLAIM_RISK)
# These are calibrated against whether an answer is made up.
HALLUCINATION_METRICS = ("risk", "faithfulness", CLAIM_RISK)
RATES = (
    *("refusal_rate", "no_context_rate", "answered_without_context_rate"),
    *("parse_failure_rate", "provider_failure_rate"),
)
ON_TOPIC = "on topic"
ON_TOPIC_CAVEAT = (
    '"On topic" is how much of the question\'s wording the answer repeats. It does not measure '
    "whether the answer is helpful, complete or right."
)

LONGEST_NAME = 64
RESERVED = frozenset(
    {
        *(GROUNDEDNESS, OWN_SCORES, THUMBS_DOWN, *GROUNDEDNESS_METRICS, *RATES),
        *(OWN_CONVERSATION_SCORES, SIGNALS, OUTCOME, *SIGNAL_METRICS, *OUTCOME_METRICS.values()),
        *("cost", "latency", "time"),  # turns are sorted by these too
        *("cost_usd", "latency_ms", "failed_generation_rate"),  # and versions are compared by these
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


def shown_name(metric: str, judge_version: str | None) -> str:
    """What people are told that one of our metrics is."""
    return ON_TOPIC if is_on_topic(metric, judge_version) else metric.replace("_", " ")


def is_on_topic(metric: str | None, judge_version: str | None) -> bool:
    """Whether the metric is an offline judge's relevancy."""
    return metric == "answer_relevancy" and is_offline_version(judge_version)


def is_offline_version(judge_version: str | None) -> bool:
    """Whether the built-in or the local judge gave a score, whose relevancy is only "on topic"."""
    return bool(re.fullmatch(r"(?:builtin|local)-[0-9a-f]{8}", judge_version or ""))
