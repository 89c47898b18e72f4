"""decision. Extraction has detected it, with the team's own refusal phrases."""

from quality_pipeline.records import Decision, Turn
from quality_pipeline.scoring.checks.outcome import Outcome


def check(wanted: Decision, turn: Turn) -> Outcome:
    made = turn.decision or "no final answer"
    actual = f"{made}: {turn.answer}" if turn.answer else made
    return Outcome(made == wanted, float(made == wanted), f"decided: {made}", wanted, actual)
