"""The figures that follow from a judgement by formula."""

from collections.abc import Sequence

from quality_pipeline.records import ClaimVerdict


def faithfulness(claims: Sequence[ClaimVerdict]) -> float:
    """Supported claims / claims. An answer with no claims is skipped, not scored."""
    return sum(claim.verdict == "supported" for claim in claims) / len(claims)


def context_precision(useful: Sequence[bool]) -> float:
    """The mean, over the useful contexts, of the share of useful ones down to that rank.

    It is 0 when none is useful.
    """
    ranks = [rank for rank, is_useful in enumerate(useful, 1) if is_useful]
    return sum(found / rank for found, rank in enumerate(ranks, 1)) / len(ranks) if ranks else 0.0
