"""What is kept of each app's grouping from one run to the next."""

from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import UTC, datetime

import sqlalchemy as sa

from quality_pipeline.insights.topics.centres import Centres
from quality_pipeline.warehouse.project import Project
from quality_pipeline.warehouse.state import upsert
from quality_pipeline.warehouse.state_tables import TOPIC_MODELS, TOPICS, UtcTime


@dataclass
class TopicModel:
    """A row of `topic_models`."""

    app: str
    fit: int = 0
    space: str | None = None
    centres: Centres | None = None
    # Questions: `seen` in all, `fitted` when it was last fitted, and `loose` since the last search.
    counts: dict[str, int] = field(default_factory=lambda: {"seen": 0, "fitted": 0, "loose": 0})

    @classmethod
    def load(cls, project: Project, app: str) -> "TopicModel":
        for row in project.state.read(TOPIC_MODELS.select().filter_by(app=app)):
            centres = Centres.from_bytes(row.centres) if row.centres else None
            return cls(app, row.fit, row.space, centres, row.counts)
        return cls(app)

    def save(self, project: Project) -> None:
        row = vars(self) | {"centres": self.centres and self.centres.to_bytes()}
        with project.state.transaction() as connection:
            upsert(connection, TOPIC_MODELS, [row])


def fits_in(project: Project, space: str) -> dict[str, int]:
    """The number of the fit that should have placed each app's turns."""
    rows = project.state.read(sa.select(*TOPIC_MODELS.c["app", "fit", "space"]))
    return {row.app: row.fit + (row.space != space) for row in rows}


def drop_centres(project: Project) -> None:
    """They are made again from the turns that remain, when they are next needed."""
    with project.state.transaction() as connection:
        connection.execute(TOPIC_MODELS.update().values(centres=None))


def add_topics(project: Project, app: str, count: int) -> list[int]:
    """Gives their ids. They date from now, until `date_topics` is told of their turns."""
    insert = TOPICS.insert().values(app=app, since=datetime.now(UTC)).returning(TOPICS.c.topic_id)
    with project.state.transaction() as connection:
        return [connection.execute(insert).scalar_one() for _ in range(count)]


def date_topics(project: Project, times: Collection[tuple[int, datetime]]) -> None:
    """Each topic's `since` becomes this time, if that is earlier."""
    given = [{"topic": topic_id, "time": time} for topic_id, time in times]
    topic, time = sa.bindparam("topic", type_=sa.Integer), sa.bindparam("time", type_=UtcTime)
    later = TOPICS.update().where(TOPICS.c.topic_id == topic, TOPICS.c.since > time)
    if given:
        with project.state.transaction() as connection:
            connection.execute(later.values(since=time), given)


def read_words_again(project: Project, ids: Collection[int] | None) -> None:
    """Of these topics, or of all. They keep their names until then."""
    which = sa.true() if ids is None else TOPICS.c.topic_id.in_(ids)
    with project.state.transaction() as connection:
        connection.execute(TOPICS.update().where(which).values(words=None))
