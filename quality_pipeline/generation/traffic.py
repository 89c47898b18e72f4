"""A period's replies, each marked as good or not, and the text of the few that are needed."""

from collections import Counter, defaultdict
from datetime import date
from typing import NamedTuple

import polars as pl

from quality_pipeline.extract.rows import turn_of
from quality_pipeline.extract.signals.tools import tool_of
from quality_pipeline.insights.topics.records import stored_topics
from quality_pipeline.records import OWN_CALL_TAG, ToolCall, Turn
from quality_pipeline.reports.browsing import Filters
from quality_pipeline.reports.replies import read_replies
from quality_pipeline.reports.sources import list_sources
from quality_pipeline.scoring.selection import left_out
from quality_pipeline.warehouse.catalogue import EXTRACTED_TURNS
from quality_pipeline.warehouse.project import Project
from quality_pipeline.warehouse.query import Queries

PURPOSE = "suite generation"
NO_TOPIC_NAME = "(no topic)"


class Subject(NamedTuple):
    """A topic, or an app's questions that have none."""

    app: str  # "" for none
    topic_id: int | None
    name: str
    turns: int


class Answer(NamedTuple):
    turn_key: str
    turn: Turn
    used: Counter[str]  # how many of its claims each document supports
    is_judged: bool


class Traffic:
    """Each read of text is recorded in `body_access`."""

    def __init__(self, project: Project, filters: Filters, days: list[date], actor: str) -> None:
        self.project, self.filters, self.days, self._actor = project, filters, days, actor
        self._stored = project.open(EXTRACTED_TURNS)
        tags = pl.col("tags").fill_null([])
        is_wanted = left_out(project.settings.select).is_null(), ~tags.list.contains(OWN_CALL_TAG)
        wanted = self._stored.scan(days).filter(*is_wanted).select("turn_key").collect()
        with read_replies(project, filters, days) as replies:
            verdicts = replies.queries.frame("generation/verdicts")
        turns = replies.turns.join(wanted, "turn_key", "semi").join(verdicts, "turn_key")
        turns = turns.filter(~pl.col("is_small_talk").fill_null(False), ~pl.col("is_pending"))
        self.tools = _tools(turns)
        self.turns = turns.with_columns(is_good=self._is_good()).sort("turn_key")
        self.subjects = _subjects(project, self.turns)
        self.bad_sources = {
            (row["app"] or "", row["source"])
            for row in list_sources(project, filters, days)
            if row["is_noise"] or row["is_harmful"]
        }

    def writing_tools(self, app: str) -> list[str]:
        return [name for name in self.tools[app] if tool_of(ToolCall(name)).role == "writes"]

    def with_questions(self, turns: pl.DataFrame) -> pl.DataFrame:
        """Those whose text has not expired, with `question`."""
        found = self._read(turns, "turn_key", "question").drop_nulls()
        return turns.join(found, "turn_key", maintain_order="left")

    def answers(self, turns: pl.DataFrame) -> dict[str, Answer]:
        """By their keys."""
        if turns.is_empty():
            return {}
        used = defaultdict[str, Counter[str]](Counter)
        with Queries(self.project, {*turns["day"]}) as queries:
            keys = " ".join(turns["turn_key"])
            for row in queries.rows("generation/used_sources", turn_keys=keys):
                used[row["turn_key"]][row["source"]] = row["claims"]
        judged = {*turns.drop_nulls("faithfulness")["turn_key"]}
        return {
            (key := row["turn_key"]): Answer(key, turn_of(row), used[key], key in judged)
            for row in self._read(turns).iter_rows(named=True)
        }

    def _read(self, turns: pl.DataFrame, *columns: str) -> pl.DataFrame:
        read = turns.select(pl.col("app").replace("", None), "turn_id")
        self.project.record_access(self._actor, PURPOSE, read.iter_rows())
        rows = self._stored.scan({*turns["day"]})
        rows = rows.filter(pl.col("turn_key").is_in(turns["turn_key"].implode()))
        return rows.select(columns or pl.all()).collect(engine="streaming")

    def _is_good(self) -> pl.Expr:
        """An answer with no score counts only in a topic in which none has one."""
        score, least = pl.col("faithfulness"), self.project.settings.rules.faithfulness_warn
        none_has = score.is_null().all().over("app", "topic_id")
        failed = pl.col("tool_outcomes").list.eval(pl.element().struct["failed"]).list.any()
        # Asking back is right where the other choice is to act. Elsewhere the question was vague.
        acts = pl.col("app").is_in([app for app in self.tools if self.writing_tools(app)])
        return (
            ~pl.any_horizontal("is_bad", "is_faulted", "is_judges_error", failed.fill_null(False))
        ) & pl.when("asks_back").then(acts).otherwise((score >= least).fill_null(none_has))


def _tools(turns: pl.DataFrame) -> defaultdict[str, list[str]]:
    """The names of those that each app has called."""
    names = pl.col("tool_outcomes").list.eval(pl.element().struct["name"])
    called = turns.select("app", name=names).explode("name").drop_nulls().unique().sort("name")
    return defaultdict(list, called.group_by("app").agg("name").iter_rows())


def _subjects(project: Project, turns: pl.DataFrame) -> list[Subject]:
    """The busiest first, and then those that are no topic."""
    names = {topic_id: topic.name for topic_id, topic in stored_topics(project).items()}
    counts = turns.group_by("app", "topic_id").len().iter_rows()
    found = [Subject(app, key, names.get(key, NO_TOPIC_NAME), count) for app, key, count in counts]
    return sorted(found, key=lambda s: (s.topic_id is None, -s.turns, s.topic_id or 0, s.app))
