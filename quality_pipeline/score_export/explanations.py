"""Explanations as they may leave: redacted, with what their turns give away about names."""

from collections.abc import Mapping, Sequence
from datetime import date

import polars as pl

from quality_pipeline.config import RedactionSettings, ScoreExport
from quality_pipeline.evals.langfuse.runs import MAX_COMMENT_CHARACTERS
from quality_pipeline.score_export.scores import Score, Subject
from quality_pipeline.text.redaction import Redactor
from quality_pipeline.warehouse.catalogue import CONVERSATIONS, EXTRACTED_TURNS, Table
from quality_pipeline.warehouse.delta import StoredTable
from quality_pipeline.warehouse.project import Project

_READ = ("turn_key", "app", "turn_id", "user_id", "question", "answer", "history")


class Explanations:
    """Those of some scores of one day. A turn is redacted only when its batch is due."""

    def __init__(
        self,
        project: Project,
        tables: Mapping[Table, StoredTable],
        day: date,
        scores: Sequence[Score],
    ) -> None:
        self._project = project
        subjects = {score.subject for score in scores if score.explanation}
        self._turns = _turns_of(tables, day, subjects) if subjects else None

    def redacted(self, scores: Sequence[Score], export: ScoreExport) -> list[Score]:
        keys = {score.subject.subject_key for score in scores if score.explanation}
        if self._turns is None or not keys:
            return [*scores]
        turns = self._turns.filter(pl.col("subject_key").is_in([*keys]))
        read = turns.select("app", "turn_id").unique(maintain_order=True).iter_rows()
        self._project.record_access(f"score export {export.name}", "sending explanations", read)
        settings = self._project.settings.redaction
        redactors = {key: _redactor(settings, turns.filter(subject_key=key)) for key in keys}
        return [
            score._replace(
                explanation=redactors[score.subject.subject_key].redact(text)[
                    :MAX_COMMENT_CHARACTERS
                ]
            )
            if (text := score.explanation)
            else score
            for score in scores
        ]


def _turns_of(
    tables: Mapping[Table, StoredTable], day: date, subjects: set[Subject]
) -> pl.DataFrame:
    """The turns that each subject is made of. A conversation's can be of later days."""
    keys = pl.Series([s.subject_key for s in subjects if s.level == "turn"], dtype=pl.String)
    members = pl.DataFrame({"subject_key": keys, "turn_key": keys}).with_columns(day=pl.lit(day))
    if wholes := [s.subject_key for s in subjects if s.level == "conversation"]:
        rows = tables[CONVERSATIONS].scan().filter(pl.col("conversation_key").is_in(wholes))
        found = rows.select(pl.col("conversation_key").alias("subject_key"), "turn_key", "day")
        members = pl.concat([members, found.collect()])
    turns = tables[EXTRACTED_TURNS].scan({day, *members["day"]})
    turns = turns.filter(pl.col("turn_key").is_in(members["turn_key"].implode())).select(_READ)
    return members.join(turns.collect(), "turn_key")


def _redactor(settings: RedactionSettings, turns: pl.DataFrame) -> Redactor:
    redactor = Redactor(settings)
    for user_id in turns["user_id"].drop_nulls():
        redactor.hide(user_id)
    earlier = (said["content"] for history in turns["history"].to_list() for said in history or ())
    redactor.learn(*dict.fromkeys(filter(None, (*earlier, *turns["question"], *turns["answer"]))))
    return redactor
