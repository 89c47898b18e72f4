"""Scores for answers that are not live traffic, such as a suite's or a replay's."""

from collections.abc import Sequence

import polars as pl

from quality_pipeline.extract.rows import content_rows
from quality_pipeline.scoring.backends.judges import Failure, Pending, Skip
from quality_pipeline.scoring.backends.providers import Backends
from quality_pipeline.scoring.scorer import Score, Scorer, Subject, score_all


def score_now(
    asked: Sequence[tuple[Scorer, Subject]], backends: Backends
) -> list[Score | Skip | Failure]:
    """One outcome for each pair. The scorers' own skip rules apply, but no filter or sample.

    No later run takes these answers up, so what would be pending is a failure.
    """
    rows = content_rows([subject.turn for _, subject in asked]).with_columns(is_complete=True)
    reasons: dict[Scorer, pl.Series] = {
        scorer: rows.select(scorer.skip_reason()).to_series() for scorer in {s for s, _ in asked}
    }
    skips = [reasons[scorer][place] for place, (scorer, _) in enumerate(asked)]
    due = [pair for pair, skip in zip(asked, skips, strict=True) if not skip]
    scored = iter(score_all(due, backends.without_batches()))
    outcomes = (Skip(reason) if reason else next(scored) for reason in skips)
    return [Failure(found.reason) if isinstance(found, Pending) else found for found in outcomes]
