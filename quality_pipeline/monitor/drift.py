"""Judges a fixed set of turns again, and counts the verdicts that changed."""

from datetime import datetime, timedelta

import polars as pl

from quality_pipeline.extract.rows import exchanges
from quality_pipeline.monitor.figures.health import latest_drift_check
from quality_pipeline.progress import Progress
from quality_pipeline.records import Judgement
from quality_pipeline.scoring.backends.judges import Case, Pending
from quality_pipeline.scoring.backends.providers import configured_judge
from quality_pipeline.warehouse.catalogue import EXTRACTED_TURNS, JUDGED_SCORES
from quality_pipeline.warehouse.project import Project
from quality_pipeline.warehouse.state_tables import DRIFT_CHECKS


def check_drift_if_due(project: Project, now: datetime, progress: Progress) -> None:
    settings = project.settings.rules.judge_drift
    if not (settings.enabled and project.settings.judge.enabled):
        return
    last = next(iter(latest_drift_check(project, now)), None)
    if last and now - last["time"] < timedelta(hours=settings.every_hours):
        return
    judge = configured_judge(project, progress)
    turns = _fixed_set(project, judge.version, last["turn_keys"] if last else [], settings.turns)
    if turns.is_empty():
        return
    project.record_access("judge_drift", "judging", turns.select("app", "turn_id").iter_rows())
    # A repeat of its own bypasses the saved replies, and still pays once if it is interrupted.
    repeat = int(last["time"].timestamp()) if last else -1
    seen = zip(turns["turn_key"], exchanges(turns), strict=True)
    outcomes = judge.judge_all([Case(key, exchange, repeat=repeat) for key, exchange in seen])
    if any(isinstance(outcome, Pending) for outcome in outcomes):
        return
    changes = [
        (turn_id, old["verdict"] != new.verdict)
        for (turn_id, claims), outcome in zip(
            turns.select("turn_id", "claims").iter_rows(), outcomes, strict=True
        )
        if isinstance(outcome, Judgement)
        for old, new in zip(claims, outcome.claims, strict=True)
    ]
    row = {
        "time": now,
        "judge_version": judge.version,
        "claims": len(changes),
        "changed": sum(changed for _, changed in changes),
        "turn_keys": turns["turn_key"].to_list(),
        "changed_turn_ids": sorted({turn_id for turn_id, changed in changes if changed}),
    }
    with project.state.transaction() as connection:
        connection.execute(DRIFT_CHECKS.insert(), row)


def _fixed_set(project: Project, version: str, keys: list[str], size: int) -> pl.DataFrame:
    """The turns of the last check, filled up in order of their hash, with their first verdicts."""
    content = ["turn_key", "content_hash"]
    stored = project.open(JUDGED_SCORES)
    with_text = [day for day, mark in stored.marks.items() if not mark.sealed]
    scores = stored.scan(with_text).filter(judge_version=version, judge_status="ok")
    turns = project.open(EXTRACTED_TURNS).scan()
    chosen = (
        turns.select(*content, "day")
        .join(scores, content, "semi")
        .sort(~pl.col("turn_key").is_in(keys), "turn_key")
        .head(size)
        .collect()
    )
    is_chosen = pl.col("turn_key").is_in(chosen["turn_key"].implode())
    on_its_day = pl.col("day").is_in(chosen["day"].unique().to_list())
    verdicts = scores.filter(on_its_day, is_chosen).sort("batch").unique(content, keep="first")
    return (
        turns.filter(on_its_day, is_chosen)
        .join(verdicts.select(*content, "claims"), content)
        .collect()
    )
