"""Tries scorers on some stored turns. No score is stored, but an LLM's replies are."""

from datetime import UTC, date, datetime, timedelta

import polars as pl

from quality_pipeline.errors import UsageError
from quality_pipeline.extract.rows import turns_of
from quality_pipeline.records import Json
from quality_pipeline.scoring.backends.providers import Backends
from quality_pipeline.scoring.on_demand import score_now
from quality_pipeline.scoring.scorer import Scorer, Subject, live_skip_reason, score_entries
from quality_pipeline.scoring.starts import FIRST_DAYS
from quality_pipeline.warehouse.catalogue import EXTRACTED_TURNS
from quality_pipeline.warehouse.project import current_user


def try_scorer(
    scorer: Scorer,
    backends: Backends,
    size: int,
    app: str | None,
    first: date | None,
    last: date | None,
) -> list[Json]:
    """A row for each turn and metric, the worst first. The same turns are drawn each time."""
    project = backends.project
    stored = project.open(EXTRACTED_TURNS)
    days = [d for d, m in stored.marks.items() if not m.sealed and (first or d) <= d <= (last or d)]
    turns = stored.scan(days).filter(
        live_skip_reason(scorer).is_null(), True if app is None else pl.col("app") == app
    )
    keys = turns.select("turn_key", "day", "batch", "size").collect()
    if keys.is_empty():
        raise UsageError(
            f"no stored turn is one that {scorer.name} scores. Use `quality run` first."
        )
    if not first:
        keys = keys.filter(pl.col("day") > pl.col("day").max() - timedelta(FIRST_DAYS))
    rows = pl.concat(stored.fetch(keys.sort("turn_key").head(size)))
    project.record_access(current_user(), "scorer trial", rows.select("app", "turn_id").iter_rows())
    now = datetime.now(UTC)
    subjects = [
        Subject(key, turn, retry_failed_before=now)
        for key, turn in zip(rows["turn_key"], turns_of(rows), strict=True)
    ]
    backends.progress.start("Scoring", len(subjects))
    outcomes = score_now([(scorer, subject) for subject in subjects], backends)
    found = [
        {"turn_id": turn.turn_id, "app": turn.app, **entry}
        | {"question": turn.question, "answer": turn.answer}
        for (_, turn, *_), outcome in zip(subjects, outcomes, strict=True)
        for entry in score_entries(scorer, outcome)
    ]
    sign = 1 if scorer.options.higher_is_better else -1
    return sorted(found, key=lambda row: (row["value"] is None, sign * (row["value"] or 0)))
