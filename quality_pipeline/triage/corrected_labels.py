"""Labels from people's corrections of verdicts."""

import polars as pl

from quality_pipeline.progress import Progress
from quality_pipeline.records import Json
from quality_pipeline.triage.corrections import corrected_claims
from quality_pipeline.triage.turns import Explanation
from quality_pipeline.warehouse.catalogue import EXTRACTED_TURNS
from quality_pipeline.warehouse.project import Project, current_user
from quality_pipeline.warehouse.query import Queries


def corrected_turns(project: Project, progress: Progress) -> pl.DataFrame:
    """`extracted_turns` rows, with `hallucinated` (null while it is undecided) and `group`."""
    with Queries(project) as queries:
        rows = queries.rows("reports/corrected_turns")
    labels = {
        row["turn_key"]: _label(corrected_claims(project, Explanation(row, row))) for row in rows
    }
    key = pl.col("turn_key")
    turns = (
        project.open(EXTRACTED_TURNS)
        .scan({row["day"] for row in rows})
        .filter(key.is_in([*labels]))
        .collect()
    )
    project.record_access(current_user(), "calibration", turns.select("app", "turn_id").iter_rows())
    if rows:
        progress.notes.append(
            "Corrected turns are mostly those that the judge got wrong, so they understate it."
        )
    return turns.with_columns(
        hallucinated=key.replace_strict(labels, default=None, return_dtype=pl.Boolean),
        group=pl.coalesce("session_id", key),
    )


def _label(claims: list[Json]) -> bool | None:
    """Whether people call the turn hallucinated. None while a claim is unread or they disagree.

    Only a person makes a turn hallucinated, or the judge would be measured against itself.
    """
    said = [{c["verdict"] == "supported" for c in claim["corrections"]} for claim in claims]
    if {False} in said:
        return True
    is_settled = all(
        views == {True} if views else claim["verdict"] == "supported"
        for claim, views in zip(claims, said, strict=True)
    )
    return False if any(said) and is_settled else None
