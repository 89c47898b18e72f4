"""What a receiver lacks of one day's scores, and what it has that no longer holds."""

from collections.abc import Iterator, Mapping
from datetime import date
from itertools import pairwise
from math import ceil

import polars as pl

from quality_pipeline.config import ScoreExport
from quality_pipeline.metric_names import OWN_CONVERSATION_SCORES, OWN_SCORES, THUMBS_DOWN
from quality_pipeline.records import KEY_PREFIX, Json
from quality_pipeline.score_export.ledger import REFUSED, Entry, Ledger, read_stamps
from quality_pipeline.score_export.scores import Score, Subject
from quality_pipeline.score_export.standing import TABLES
from quality_pipeline.scoring.scorer import Metric
from quality_pipeline.scoring.stage import SCORING
from quality_pipeline.warehouse.catalogue import (
    CONVERSATIONS,
    DAILY_AGGREGATES,
    EXTRACTED_TURNS,
    JUDGED_SCORES,
)
from quality_pipeline.warehouse.project import Project
from quality_pipeline.warehouse.query import Queries

TURNS_AT_ONCE = 20_000

_REPORTED = [OWN_SCORES, OWN_CONVERSATION_SCORES, THUMBS_DOWN]
_VALUE_DIGITS = 8  # of a stamp; the rest stand for its explanation


class Differences:
    def __init__(
        self,
        project: Project,
        queries: Queries,
        day: date,
        export: ScoreExport,
        ledger: Ledger,
        metrics: Mapping[str, Metric],
        *,
        retry_refused: bool,
    ) -> None:
        self._queries, self._day, self._export, self._ledger = queries, day, export, ledger
        self._metrics, self._retry_refused = metrics, retry_refused
        self.tables = queries.snapshots(TABLES)
        self.marks = {table: stored.marks for table, stored in self.tables.items()}
        scored = self.marks[JUDGED_SCORES][day]
        self._has_lost_text = scored.sealed
        # Opened last, and sealed before a day's scores go. They have expired, and are not wrong.
        summed = project.open(DAILY_AGGREGATES).marks.get(day)
        self._has_expired = bool(summed and summed.sealed)
        # Between two stages a score is missing only for a moment, and so is not taken back.
        self.is_settled = scored.sealed or scored.reached == SCORING.reached(self.marks, day)
        # By the scoring and not by the clock: the day wakes a second after its next closing.
        self._open_from = scored.wake_at and scored.wake_at - 1
        self.untraced = 0  # scores whose subject is in no trace

    def parts(self) -> Iterator[list[Score]]:
        """The scores to send or take back, a bounded number at a time."""
        if self._has_expired:
            return
        seen = []
        for first, end in pairwise(self._key_ranges()):
            subjects = self._queries.frame(
                "exports/subjects",
                first_key=first,
                end_key=end,
                open_from=self._open_from,
                with_text=self._export.explanations,
                reported=_REPORTED,
                metrics=[*self._export.metrics],
            )
            seen.append(subjects["subject_key"])
            yield self._of_stored(subjects)
        if self.is_settled:
            stored = pl.concat(seen).implode()
            for keys in map(pl.Series, self._ledger.keys_of(self._day)):
                yield self._of_vanished(keys.filter(~keys.is_in(stored)).to_list())

    def _key_ranges(self) -> list[str]:
        """Keys are hashes in hexadecimal, so equal ranges hold like numbers of turns."""
        turns = self.tables[EXTRACTED_TURNS].scan([self._day]).select(pl.len()).collect().item()
        parts = ceil(turns / TURNS_AT_ONCE)
        return ["", *(f"{2**16 * n // parts:04x}" for n in range(1, parts)), "g"]

    def _of_stored(self, subjects: pl.DataFrame) -> list[Score]:
        if apps := self._export.apps:
            subjects = subjects.filter(pl.col("app").fill_null("").is_in(apps))
        has_no_trace = pl.col("trace_id").is_null()
        self.untraced += int(subjects.filter(has_no_trace)["scored"].sum())
        if self._export.type == "langfuse":  # where such a score would belong to nothing
            wanted = pl.when(has_no_trace).then(pl.lit("")).otherwise("stamps")
            subjects = subjects.with_columns(stamps=wanted)
        entries = self._ledger.entries(subjects["subject_key"].to_list())
        self._ledger.move({key: self._day for key, e in entries.items() if e.day != self._day})
        held = {key: entry.stamps for key, entry in entries.items()}
        has = pl.Series([held.get(key, "") for key in subjects["subject_key"]], dtype=pl.String)
        # One that has reopened keeps its scores: Langfuse's deletions are few, and can land late.
        rows = subjects.filter(subjects["stamps"] != has, ~pl.col("is_open")).iter_rows(named=True)
        return [score for row in rows for score in self._changes(row, held)]

    def _changes(self, row: Json, held: Mapping[str, str]) -> Iterator[Score]:
        subject = Subject(*(row[name] for name in Subject._fields))
        wanted, has = read_stamps(row["stamps"]), read_stamps(held.get(subject.subject_key, ""))
        outcomes = {outcome["metric"]: outcome for outcome in row["outcomes"] or ()}
        for name, stamp in wanted.items():
            if not self._holds(has.get(name, ""), stamp):
                found, metric = outcomes[name], self._metrics.get(name)
                yield Score(subject, stamp=stamp, caveat=metric and metric.caveat, **found)
        for name in self._to_take_back(has, wanted):
            status = outcomes.get(name, {}).get("status")
            yield Score(
                subject, name, None, status if status in ("error", "skipped") else "withdrawn"
            )

    def _holds(self, has: str, wanted: str) -> bool:
        if not self._retry_refused:
            has = has.removeprefix(REFUSED)
        # That an explanation has expired is no change of its score.
        return has == wanted or (self._has_lost_text and has[:_VALUE_DIGITS] == wanted)

    def _to_take_back(self, has: Mapping[str, str], wanted: Mapping[str, str]) -> list[str]:
        """A metric that the settings no longer list is left as it was sent."""
        chosen = self._export.metrics or has
        due = (name for name in has if has[name] != REFUSED or self._retry_refused)
        return [name for name in due if self.is_settled and name in chosen and name not in wanted]

    def _of_vanished(self, keys: list[str]) -> list[Score]:
        """Such as a conversation that was joined to another, or that now starts on another day."""
        moved: dict[str, date] = {}
        if wholes := [key for key in keys if key.startswith(KEY_PREFIX)]:
            is_whole = (
                pl.col("conversation_key").is_in(wholes) & pl.col("content_hash").is_not_null()
            )
            rows = self.tables[CONVERSATIONS].scan().filter(is_whole)
            moved = dict(rows.select("conversation_key", "day").collect().iter_rows())
            self._ledger.move({key: day for key, day in moved.items() if day != self._day})
        gone: Mapping[str, Entry] = self._ledger.entries([key for key in keys if key not in moved])
        return [
            Score(Subject(key, entry.time), name, None)
            for key, entry in gone.items()
            for name in self._to_take_back(read_stamps(entry.stamps), {})
        ]
