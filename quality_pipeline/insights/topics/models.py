"""What is kept of each app's grouping from one run to the next."""

from dataclasses import dataclass, field

from quality_pipeline.insights.topics.centres import Centres
from quality_pipeline.warehouse.project import Project
from quality_pipeline.warehouse.state import upsert
from quality_pipeline.warehouse.state_tables import TOPIC_MODELS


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
    """The number of each app's fit, but for those that are due another."""
    fits = TOPIC_MODELS.select().with_only_columns(TOPIC_MODELS.c.app, TOPIC_MODELS.c.fit)
    return {row.app: row.fit for row in project.state.read(fits.filter_by(space=space))}


def drop_centres(project: Project) -> None:
    """They are made again from the turns that remain, when they are next needed."""
    with project.state.transaction() as connection:
        connection.execute(TOPIC_MODELS.update().values(centres=None))
