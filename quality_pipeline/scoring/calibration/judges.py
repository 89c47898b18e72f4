"""The judges to measure, and their outcomes on the labelled turns."""

import tomllib
from pathlib import Path

import msgspec
import polars as pl
from msgspec.structs import replace

from quality_pipeline.config import JudgeSettings, Settings, explain_invalid
from quality_pipeline.errors import UsageError
from quality_pipeline.progress import Progress
from quality_pipeline.scoring.preview import score_turns
from quality_pipeline.warehouse.delta import in_batches
from quality_pipeline.warehouse.project import Project

BUILTIN = "builtin"


def named_judges(own: JudgeSettings, against: str | None) -> dict[str, JudgeSettings]:
    judges = {_name(own): own}
    if against == BUILTIN:
        if own.provider == BUILTIN:
            raise UsageError("The project's judge is the built-in one. Try --against OTHER.toml.")
        other = JudgeSettings(context_fields=own.context_fields)
        judges[BUILTIN if BUILTIN not in judges else f"{BUILTIN} (offline)"] = other
    elif against is not None:
        other = _read_judge(Path(against))
        judges[_name(other) if _name(other) not in judges else against] = other
    for name, settings in judges.items():
        if not settings.enabled:
            raise UsageError(f"The judge {name} cannot be measured: [judge] enabled is false.")
    return judges


def judge_labelled(
    turns: pl.DataFrame, project: Project, judge: JudgeSettings, progress: Progress
) -> pl.DataFrame:
    """A row for each turn, in order. `risk` is null for an error and for a pending turn."""
    # Turns that sample_rate left out would count against the judge as missed.
    settings = replace(project.settings, judge=replace(judge, sample_rate=1.0))
    judging = Project(project.directory, settings)
    # What one judge's server refused says nothing about the next one's.
    progress.halt, progress.refused_parameters = None, set()
    scores = pl.concat(
        score_turns(part, judging, progress).select(
            "turn_key", "judge_status", "reason", "faithfulness", "risk", "claims"
        )
        for part in in_batches(turns)
    )
    length = pl.col("answer").str.len_chars().fill_null(0)
    return (
        turns.select("turn_key", "turn_id", "app", "hallucinated", "group", "answer", length=length)
        .join(scores, on="turn_key", how="left", maintain_order="left")
        .with_columns(
            pl.col("judge_status").fill_null("pending"),
            risk=pl.when(pl.col("judge_status") == "skipped").then(0.0).otherwise("risk"),
            flagged=(pl.col("faithfulness") < 1).fill_null(False),
        )
    )


def _name(judge: JudgeSettings) -> str:
    return BUILTIN if judge.provider == BUILTIN else str(judge.model)


def _read_judge(path: Path) -> JudgeSettings:
    try:
        tables = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        if "judge" not in tables:
            raise UsageError(f"{path} has no [judge] table.")
        return msgspec.convert({"judge": tables["judge"]}, Settings).judge
    except msgspec.ValidationError as error:
        raise UsageError(f"{path}: {explain_invalid(error, Settings)}") from None
    except (tomllib.TOMLDecodeError, UnicodeDecodeError, OSError) as error:
        raise UsageError(f"--against takes `builtin` or a TOML file. {path}: {error}") from None
