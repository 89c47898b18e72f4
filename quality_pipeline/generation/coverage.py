"""How many cases of the project's suites lie in each topic."""

from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from quality_pipeline.evals.answer_suite import AnswerSuite
from quality_pipeline.evals.cases import Case
from quality_pipeline.evals.fixtures import Fixture
from quality_pipeline.generation.targets import readable_suites
from quality_pipeline.generation.traffic import Traffic
from quality_pipeline.insights.topics import fitting
from quality_pipeline.insights.topics.centres import Centres
from quality_pipeline.insights.topics.models import TopicModel
from quality_pipeline.insights.topics.records import stored_topics
from quality_pipeline.insights.topics.space_names import space_name
from quality_pipeline.insights.topics.spaces import Space, space_of
from quality_pipeline.progress import Progress

_FOR_A_CENTRE = 20  # questions of each topic


class _Asked(NamedTuple):
    question: str
    turn_key: str | None
    app: str | None


def covering_cases(
    traffic: Traffic, progress: Progress, replaced: Collection[Path] = ()
) -> Counter[int]:
    """By topic. A case counts once: in its turn's topic, or else in the one nearest to it."""
    project, counts = traffic.project, Counter[int]()
    asked = [*_questions(traffic, progress, replaced)]
    linked = traffic.turns.filter(pl.col("turn_key").is_in([a.turn_key or "" for a in asked]))
    known = dict(linked.select("turn_key", "topic_id").iter_rows())
    counts.update(known[a.turn_key] for a in asked if known.get(a.turn_key))
    if not (asked := [a for a in asked if a.turn_key not in known]):
        return counts
    space, topics = space_of(project, progress), stored_topics(project)
    # A loose fit is enough to place a turn, but not to call its topic tested.
    best, closest = np.zeros(len(asked), int), np.full(len(asked), space.limits.alike)
    for app in sorted({subject.app for subject in traffic.subjects if subject.topic_id}):
        if centres := _centres(traffic, space, app):
            ids, cosines = centres.nearest(space, [a.question for a in asked])
            is_closer = (cosines >= closest) & [a.app in (None, app) for a in asked]
            best, closest = np.where(is_closer, ids, best), np.where(is_closer, cosines, closest)
    counts.update(topics[key].topic_id for key in best.tolist() if key in topics)
    return counts


def _questions(
    traffic: Traffic, progress: Progress, replaced: Collection[Path]
) -> Iterator[_Asked]:
    suites, broken = readable_suites(traffic.project)
    progress.notes += [f"{path} has a mistake, so it covers no topic." for path in broken]
    for path, suite in suites.items():
        if isinstance(suite, Fixture) and not suite.waits_for:
            yield _Asked(suite.first_question, suite.turn_key, suite.app or "")
        elif isinstance(suite, AnswerSuite) and path not in replaced:
            yield from (_Asked(q, c.turn_key, None) for c in suite.cases if (q := _opening(c)))


def _opening(case: Case) -> str | None:
    return case.question or next((step.question for step in case.steps), None)


def _centres(traffic: Traffic, space: Space, app: str) -> Centres | None:
    """The stored ones, unless an erasure or a change of settings has taken them away."""
    model = TopicModel.load(traffic.project, app)
    if model.centres and model.space == space_name(traffic.project.settings.topics):
        return model.centres
    turns = traffic.turns.filter(~pl.col("is_follow_up"), app=app).drop_nulls("topic_id")
    few = turns.filter(pl.int_range(pl.len()).over("topic_id") < _FOR_A_CENTRE)
    if (read := traffic.with_questions(few)).is_empty():
        return None
    return fitting.recentre(space, read["question"].to_list(), read["topic_id"].to_list())
