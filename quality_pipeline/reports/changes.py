"""The days on which a prompt, model or judge came into use, for marking on charts."""

from collections.abc import Collection
from datetime import date

import polars as pl

from quality_pipeline.records import NO_VALUE, Json, without_nulls
from quality_pipeline.warehouse.catalogue import DAILY_AGGREGATES
from quality_pipeline.warehouse.project import Project

_KINDS = ["prompt_version", "model", "judge_version"]


def changes(
    project: Project, days: Collection[date], app: str | None, **labels: str | None
) -> list[Json]:
    """A value's first day in an app, and a rollback: its return, to most of the answers.

    Only turns with these labels count. `surface` is set if the value came to just one of several.
    Every stored day is read, since what is new on a day depends on those before it.
    """
    answers, step = pl.col("synthesis_turns"), pl.col("step")
    of_kind, of_value = ("app", "kind"), ("app", "kind", "value")
    previous = step.shift().over(of_value)
    leads = pl.col("leads") | pl.col("leads").shift(-1).over(of_value)
    chosen = without_nulls({"app": app, **labels})
    fits = (pl.col(name).fill_null(NO_VALUE) == value for name, value in chosen.items())
    surface = pl.col("surface")
    is_partial = (surface.n_unique() == 1) & (pl.col("surfaces").first() > 1)
    return (
        project.open(DAILY_AGGREGATES)
        .scan()
        .filter(answers > 0, *fits)
        .with_columns(
            judge_version=pl.when(pl.col("graded") > 0).then("judge_version"),
            surfaces=surface.n_unique().over("app"),
        )
        .unpivot(
            _KINDS,
            index=["day", "app", "surface", "surfaces", "synthesis_turns"],
            variable_name="kind",
        )
        .drop_nulls("value")
        .group_by("day", *of_value)
        .agg(answers.sum(), surface=pl.when(is_partial).then(surface.first()))
        .sort("day")
        .with_columns(
            step=pl.col("day").rank("dense").over(of_kind),
            leads=answers * 2 > answers.sum().over("day", *of_kind),
        )
        .filter((step > 1) & (previous.is_null() | ((previous + 1 < step) & leads)))
        .sort("day", -answers, "kind", "value", "app")
        .select("day", "kind", "value", "app", "surface")
        .collect()
        .filter(pl.col("day").is_in([*days]))
        .to_dicts()
    )
