"""From labelled files to the sections that `quality calibrate` prints."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from quality_pipeline.errors import UsageError
from quality_pipeline.metric_names import GROUNDEDNESS
from quality_pipeline.progress import Progress
from quality_pipeline.records import Json
from quality_pipeline.scoring.calibration.disagreements import worst_disagreements
from quality_pipeline.scoring.calibration.figures import comparison_figures, judge_figures
from quality_pipeline.scoring.calibration.judges import judge_labelled, named_judges, scorer_of
from quality_pipeline.scoring.calibration.labels import LabelField, read_labels
from quality_pipeline.scoring.preview import preview_turns
from quality_pipeline.warehouse.project import Project

Sections = dict[str, list[Json]]


def build_calibration(
    paths: Sequence[Path],
    project: Project,
    progress: Progress,
    *,
    corrected: pl.DataFrame | None,
    field: LabelField,
    against: str | None,
    sample: int | None,
    limit: int,
    metric: str = "risk",
) -> Sections:
    """With another metric, "hallucinated" in a field's name stands for bad, "faithful" for good."""
    scorer = scorer_of(project, metric)
    if scorer and scorer.may_drift:
        judges = named_judges(project.settings.judge, against, is_llm=scorer.name != GROUNDEDNESS)
    elif against:
        raise UsageError(f"no judge gives {metric}, so there is none to compare --against.")
    else:
        judges = {metric: project.settings.judge}
    batches = preview_turns(paths, project.settings, progress) if paths else ()
    labelled = read_labels(batches, corrected, field, sample, progress)
    judged, versions = {}, {}
    for name, settings in judges.items():
        progress.start(f"Judging with {name}", labelled.turns.height)
        judged[name], versions[name] = judge_labelled(
            labelled.turns, project, settings, metric, progress
        )
    by_all = pl.all_horizontal(turns["risk"].is_not_null() for turns in judged.values())
    shared = {name: turns.filter(by_all) for name, turns in judged.items()}
    apps = labelled.turns["app"].unique().sort(nulls_last=True)
    return {
        "overall": [
            {"judge": name, "judge_version": versions[name], "metric": metric}
            | judge_figures(shared[name])
            | _outcome_counts(turns)
            | {
                "unlabelled": labelled.unlabelled,
                "unreadable": labelled.unreadable,
                "not_sampled": labelled.not_sampled,
            }
            for name, turns in judged.items()
        ],
        "apps": [
            {"judge": name, "app": app}
            | judge_figures(_of_app(shared[name], app))
            | _outcome_counts(_of_app(turns, app))
            for app in apps
            for name, turns in judged.items()
        ],
        "comparison": [comparison_figures(shared)] if len(shared) > 1 else [],
        "reasons": [
            {"judge": name} | row for name, turns in judged.items() for row in _reasons(turns)
        ],
        "disagreements": [
            {"judge": name} | row
            for name, turns in shared.items()
            for row in worst_disagreements(turns, limit)
        ],
    }


def _of_app(turns: pl.DataFrame, app: str | None) -> pl.DataFrame:
    return turns.filter(pl.col("app").eq_missing(app))


def _outcome_counts(turns: pl.DataFrame) -> Json:
    names = {"graded": "ok", "skipped": "skipped", "errors": "error", "pending": "pending"}
    return {name: int((turns["judge_status"] == status).sum()) for name, status in names.items()}


def _reasons(turns: pl.DataFrame) -> list[Json]:
    return (
        turns.drop_nulls("reason")
        .group_by("judge_status", pl.col("reason").str.split(":").list.first())
        .agg(turns=pl.len(), hallucinated=pl.sum("hallucinated"))
        .sort("turns", "reason", descending=[True, False])
        .to_dicts()
    )
