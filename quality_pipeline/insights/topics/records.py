"""The stored topics, and what people do to them."""

from collections.abc import Collection
from datetime import date, datetime
from typing import Any, NamedTuple

import sqlalchemy as sa

from quality_pipeline.errors import NotFoundError, UsageError
from quality_pipeline.warehouse.catalogue import TURN_TOPICS, WARNINGS
from quality_pipeline.warehouse.changing import make_due
from quality_pipeline.warehouse.project import Project
from quality_pipeline.warehouse.state_tables import TOPIC_MODELS, TOPICS

LONGEST_NAME = 80


class Topic(NamedTuple):
    topic_id: int
    app: str | None
    name: str
    is_named_by_a_person: bool
    since: datetime


def stored_topics(project: Project) -> dict[int, Topic]:
    """By every id ever given. That of a merged topic leads to the one that took it in."""
    rows = project.state.read(TOPICS.select().order_by(TOPICS.c.since))
    known, found = {row.topic_id: row for row in rows}, dict[int, Topic]()
    for row in rows:
        kept = known[row.merged_into or row.topic_id]
        name = _name_of(kept)
        topic = Topic(kept.topic_id, kept.app or None, name, bool(kept.given_name), row.since)
        found[row.topic_id] = found.setdefault(kept.topic_id, topic)
    return found


def unread_topics(project: Project, growing: Collection[int] = ()) -> set[int]:
    """Those whose words are yet to be found, and those of `growing` for which none were."""
    rows = project.state.read(TOPICS.select().where(sa.func.coalesce(TOPICS.c.words, "") == ""))
    return {row.topic_id for row in rows if row.words is None or row.topic_id in growing}


def reply_key(topic_id: int) -> str:
    """Stands for a turn's key, among the LLM's saved replies."""
    return f"topic-{topic_id}"


def find_topic(project: Project, topic_id: int) -> Topic:
    if topic := stored_topics(project).get(topic_id):
        return topic
    raise NotFoundError(f"no topic has the id {topic_id}. `quality topics` lists them.")


def topic_of(project: Project, turn_key: str, day: date) -> Topic | None:
    rows = project.open(TURN_TOPICS).scan([day]).filter(turn_key=turn_key).select("topic_id")
    placed = rows.drop_nulls().collect()
    return stored_topics(project).get(placed.item(0, 0)) if placed.height else None


def rename_topic(project: Project, topic_id: int, name: str) -> Topic:
    """A blank name brings the automatic one back."""
    topic, name = find_topic(project, topic_id), " ".join(name.split())
    if len(name) > LONGEST_NAME or not name.isprintable():
        raise UsageError(f"a topic's name is up to {LONGEST_NAME} printable characters.")
    with project.state.transaction() as connection:
        own = TOPICS.update().filter_by(topic_id=topic.topic_id)
        connection.execute(own.values(given_name=name or None))
    return find_topic(project, topic_id)


def merge_topics(project: Project, topic_id: int, into: int) -> Topic:
    """The first one's turns, past and future, count as the second's."""
    merged, kept = find_topic(project, topic_id), find_topic(project, into)
    if merged.app != kept.app:
        raise UsageError(f"topics {topic_id} and {into} are of different apps.")
    if merged.topic_id == kept.topic_id:
        raise UsageError(f"{topic_id} and {into} are the same topic already.")
    moved = sa.func.coalesce(TOPICS.c.merged_into, TOPICS.c.topic_id) == merged.topic_id
    is_still_kept = sa.exists(
        TOPICS.alias().select().filter_by(topic_id=kept.topic_id, merged_into=None)
    )
    with project.state.transaction() as connection:
        connection.execute(
            TOPICS.update().where(moved, is_still_kept).values(merged_into=kept.topic_id)
        )
    _evaluate_again(project)
    return find_topic(project, into)


def unmerge_topic(project: Project, topic_id: int) -> Topic:
    """Takes a merge back."""
    if find_topic(project, topic_id).topic_id == topic_id:
        raise UsageError(f"topic {topic_id} is not merged into another.")
    with project.state.transaction() as connection:
        connection.execute(TOPICS.update().filter_by(topic_id=topic_id).values(merged_into=None))
    _evaluate_again(project)
    return find_topic(project, topic_id)


def merged_into(project: Project, topic_id: int) -> list[int]:
    """The ids of the topics that this one took in."""
    return [*merged_names(project, topic_id)]


def merged_names(project: Project, topic_id: int) -> dict[int, str]:
    """By id, the names that those topics would have alone."""
    rows = project.state.read(TOPICS.select().filter_by(merged_into=topic_id).order_by("topic_id"))
    return {row.topic_id: _name_of(row) for row in rows}


def ask_for_refit(project: Project, app: str | None = None) -> int:
    """The next run groups the questions afresh. Gives the number of apps that it will do so for."""
    models = TOPIC_MODELS.update() if app is None else TOPIC_MODELS.update().filter_by(app=app)
    with project.state.transaction() as connection:
        apps = connection.execute(models.values(space=None)).rowcount
    if apps:
        make_due(project, TURN_TOPICS, project.open(TURN_TOPICS).marks)
    return apps


def _name_of(row: sa.Row[Any]) -> str:
    return row.given_name or row.llm_name or row.words_name or f"Topic {row.topic_id}"


def _evaluate_again(project: Project) -> None:
    """So that an open incident follows its topic. Earlier days keep what they were told."""
    make_due(project, WARNINGS, sorted(project.open(WARNINGS).marks)[-2:])


def present_ids(project: Project) -> dict[int, int]:
    """For every id ever given, that of the topic which now has its turns."""
    return {given: topic.topic_id for given, topic in stored_topics(project).items()}


def forget_llm_names(project: Project) -> None:
    """For a project that has switched them off."""
    if project.state.read(TOPICS.select().where(TOPICS.c.llm_name.is_not(None)).limit(1)):
        with project.state.transaction() as connection:
            connection.execute(TOPICS.update().values(llm_name=None))
