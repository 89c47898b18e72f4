"""The judges to measure, and their outcomes on the labelled turns."""

import tomllib
from pathlib import Path

import msgspec
import polars as pl
from msgspec.structs import replace

from quality_pipeline.config import JudgeSettings, Settings, explain_invalid
from quality_pipeline.errors import UsageError
from quality_pipeline.metric_names import (
    CLAIM_RISK,
    DOUBTFUL_FROM,
    GROUNDEDNESS_METRICS,
    THUMBS_DOWN,
    is_higher_better,
)
from quality_pipeline.progress import Progress
from quality_pipeline.scoring.backends.providers import Backends
from quality_pipeline.scoring.metrics import project_metrics
from quality_pipeline.scoring.preview import score_turns
from quality_pipeline.scoring.reported import VERSION
from quality_pipeline.scoring.scorer import Scorer
from quality_pipeline.scoring.scorers import READY, check_scorers, named_scorers
from quality_pipeline.scoring.scorers.groundedness import Groundedness
from quality_pipeline.warehouse.catalogue import JUDGED_SCORES
from quality_pipeline.warehouse.delta import in_batches
from quality_pipeline.warehouse.project import Project

OFFLINE = {"builtin": "built-in", "local": "local"}
FLAGGED_FROM = 0.5  # a metric this far from its best value calls a turn bad


def named_judges(
    own: JudgeSettings, against: str | None, *, is_llm: bool = False
) -> dict[str, JudgeSettings]:
    """With `is_llm`, the LLM of each `[judge]` is measured, whichever its provider."""
    name_of = (lambda judge: str(judge.model)) if is_llm else _name
    judges = {name_of(own): own}
    if against in OFFLINE:
        called = OFFLINE[against]
        if is_llm:
            raise UsageError(f"The {called} judge answers no rubric. Try --against OTHER.toml.")
        if own.provider == against:
            raise UsageError(f"The project's judge is the {called} one. Try --against OTHER.toml.")
        other = JudgeSettings(
            provider="local" if against == "local" else "builtin",
            local_model=own.local_model,
            context_fields=own.context_fields,
        )
        judges[against if against not in judges else f"{against} (offline)"] = other
    elif against is not None:
        other = _read_judge(Path(against))
        judges[name_of(other) if name_of(other) not in judges else against] = other
    for name, settings in judges.items():
        if not settings.enabled:
            raise UsageError(f"The judge {name} cannot be measured: [judge] enabled is false.")
    return judges


def judge_labelled(
    turns: pl.DataFrame, project: Project, judge: JudgeSettings, metric: str, progress: Progress
) -> tuple[pl.DataFrame, str]:
    """A row for each turn, in order, and the version that scored them.

    `risk` is how bad the metric calls the turn. It is null for an error and for a pending turn.
    """
    # Turns that sample_rate left out would count against the judge as missed.
    tables = {name: replace(of, sample_rate=1.0) for name, of in project.settings.scorers.items()}
    settings = replace(project.settings, judge=replace(judge, sample_rate=1.0), scorers=tables)
    judging = Project(project.directory, settings)
    if scorer := scorer_of(judging, metric):
        # New for each judge: what one server refused says nothing about the next.
        backends = Backends(judging, progress)
        scores = pl.concat(score_turns(part, [scorer], backends) for part in in_batches(turns))
    else:
        scores = _logged_scores(turns, metric)
    meant = scorer.metrics if scorer else project_metrics(project).values()
    is_good = next(
        (m.higher_is_better for m in meant if m.name == metric), is_higher_better(metric)
    )
    value = _value("faithfulness" if metric == "risk" else metric)
    badness = 1 - _value(metric) if is_good else _value(metric)
    is_flagged = value < 1 if metric in ("risk", "faithfulness") else badness >= FLAGGED_FROM
    if metric in ("risk", "faithfulness"):  # an answer with no evidence has only this
        badness = pl.coalesce(badness, _value(CLAIM_RISK))
        is_flagged = pl.coalesce(is_flagged, _value(CLAIM_RISK) >= DOUBTFUL_FROM)
    length = pl.col("answer").str.len_chars().fill_null(0)
    outcomes = scores.select(
        *("turn_key", "judge_status", "reason", "claims"),
        value=value,
        explanation=_entry(metric).struct["explanation"],
        risk=pl.coalesce(badness, pl.when(judge_status="skipped").then(0.0)),
        flagged=is_flagged,
    )
    return (
        turns.select("turn_key", "turn_id", "app", "hallucinated", "group", "answer", length=length)
        .join(outcomes, on="turn_key", how="left", maintain_order="left")
        .with_columns(
            pl.col("judge_status").fill_null("pending"), pl.col("flagged").fill_null(False)
        )
    ), scorer.version if scorer else VERSION


def scorer_of(project: Project, metric: str) -> Scorer | None:
    """The scorer that gives the metric; None if it may be one of the team's own scores."""
    if metric in GROUNDEDNESS_METRICS:
        return Groundedness(project)
    options = project.settings.scorers.get(metric)
    if options.type == "own" if options else metric not in READY:
        return None
    check_scorers(found := named_scorers(project, [metric]))
    return found[0]


def _logged_scores(turns: pl.DataFrame, metric: str) -> pl.DataFrame:
    thumb = pl.col("rating").replace_strict({"up": 0.0, "down": 1.0}, default=None)
    rated = pl.struct(metric=pl.lit(THUMBS_DOWN), value=thumb, explanation="rating_reason")
    logged = pl.concat_list(rated) if metric == THUMBS_DOWN else pl.col("own_scores")
    rows = turns.select("turn_key", metrics=logged, judge_status=pl.lit("ok"))
    rows = rows.filter(_value(metric).is_not_null())
    if rows.is_empty():
        raise UsageError(
            f"{metric!r} is no scorer's metric, and no labelled turn has such a score."
        )
    return JUDGED_SCORES.conform(rows)


def _entry(metric: str) -> pl.Expr:
    return pl.col("metrics").list.filter(pl.element().struct["metric"] == metric).list.first()


def _value(metric: str) -> pl.Expr:
    return _entry(metric).struct["value"]


def _name(judge: JudgeSettings) -> str:
    return judge.provider if judge.is_offline else str(judge.model)


def _read_judge(path: Path) -> JudgeSettings:
    try:
        tables = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        if "judge" not in tables:
            raise UsageError(f"{path} has no [judge] table.")
        return msgspec.convert({"judge": tables["judge"]}, Settings).judge
    except msgspec.ValidationError as error:
        raise UsageError(f"{path}: {explain_invalid(error, Settings)}") from None
    except (tomllib.TOMLDecodeError, UnicodeDecodeError, OSError) as error:
        raise UsageError(
            f"--against takes `builtin`, `local` or a TOML file. {path}: {error}"
        ) from None
