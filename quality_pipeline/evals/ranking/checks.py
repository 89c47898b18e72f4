"""The checks of one query's ranking, and of a run's means."""

from collections.abc import Iterator, Sequence

from quality_pipeline.config import Section, Share
from quality_pipeline.evals.ranking.metrics import Figures, first_rank
from quality_pipeline.evals.ranking.queries import GoldenQuery
from quality_pipeline.scoring.checks.outcome import CheckResult

METRICS = ("mrr", "recall", "precision", "ndcg")
_LISTED = 20


class Targets(Section, frozen=True):
    """What each mean must be above. False sets no target."""

    mrr: Share | bool = 0.90
    recall: Share | bool = 0.95
    precision: Share | bool = False
    ndcg: Share | bool = False

    def __post_init__(self) -> None:
        for name in METRICS:
            if getattr(self, name) is True:
                raise ValueError(f"{name} must be a number from 0 to 1, or false")

    def checks(self, means: Figures) -> Iterator[CheckResult]:
        for name in METRICS:
            target, value = getattr(self, name), round(getattr(means, name), 12)
            if target is False:
                continue
            is_met = value > target or value == 1
            yield CheckResult(
                f"{name}_target",
                "passed" if is_met else "failed",
                value,
                None if is_met else f"{name} is {value:.4f}, not above {target:g}",
                f"above {target:g}",
                f"{value:.4f}",
            )


def query_checks(
    query: GoldenQuery, ranking: Sequence[str], figures: Figures, k: int
) -> list[CheckResult]:
    top, first = ranking[:k], first_rank(ranking, {*query.relevant})
    retrieved = {*top}
    missed = [document for document in query.relevant if document not in retrieved]
    where = f"the first expected result {_place(first, ranking)}"
    checks = [
        CheckResult("mrr", "scored", figures.mrr, where, _listed(query.relevant), _listed(top)),
        CheckResult(
            "recall", "scored", figures.recall, f"missed {_listed(missed)}" if missed else None
        ),
        CheckResult("precision", "scored", figures.precision),
        CheckResult("ndcg", "scored", figures.ndcg),
    ]
    return [*checks, _must_rank(query, ranking, k)] if query.must_rank else checks


def _must_rank(query: GoldenQuery, ranking: Sequence[str], k: int) -> CheckResult:
    rule = query.must_rank
    if isinstance(rule, int):
        first = first_rank(ranking, {*query.relevant})
        demands = [("the first expected result", first, k if rule is True else rule)]
    else:
        limits = rule if isinstance(rule, dict) else dict.fromkeys(rule, k)
        demands = [(name, first_rank(ranking, [name]), limit) for name, limit in limits.items()]
    misses = [
        f"{name} {_place(rank, ranking)}"
        for name, rank, limit in demands
        if rank is None or rank > limit
    ]
    return CheckResult(
        "must_rank",
        "failed" if misses else "passed",
        reason="; ".join(misses) or None,
        expected="; ".join(f"{name} in the top {limit}" for name, _, limit in demands),
        actual=_listed(ranking[:k]),
    )


def _place(rank: int | None, ranking: Sequence[str]) -> str:
    return f"is at rank {rank}" if rank else f"is not among the {len(ranking):,} returned"


def _listed(documents: Sequence[str]) -> str:
    more = f" and {len(documents) - _LISTED:,} more" if len(documents) > _LISTED else ""
    return (", ".join(documents[:_LISTED]) or "nothing") + more
