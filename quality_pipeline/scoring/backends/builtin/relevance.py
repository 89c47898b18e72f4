"""Which contexts an answer drew on, and how far it addresses the question."""

from collections.abc import Sequence

from quality_pipeline.scoring.backends.builtin.comparison import Comparison
from quality_pipeline.scoring.backends.builtin.passages import Passages

_SHARE_OF_A_CLAIM = 0.6
_CLAIMS_TRIED = 50
_ENOUGH_OF_THE_QUESTION = 0.5
_THROUGH_A_CONTEXT = 0.85


def useful_contexts(supported: Sequence[Comparison], passages: Passages) -> list[bool]:
    """A context is useful if it is the evidence for a supported claim, or could have been."""
    cited = {comparison.best.context for comparison in supported if comparison.best}
    claims = [c.claim.terms for c in supported[:_CLAIMS_TRIED] if c.claim.terms]
    return [
        position in cited
        or any(len(claim & terms) >= _SHARE_OF_A_CLAIM * len(claim) for claim in claims)
        for position, terms in enumerate(passages.context_terms)
    ]


def answer_relevancy(
    question: set[str], comparisons: Sequence[Comparison], passages: Passages
) -> float:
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
