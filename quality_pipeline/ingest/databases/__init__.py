"""SQL sources: tables and queries in a team's own database, which is only ever read."""

from collections.abc import Iterator

from quality_pipeline.config import SqlSource
from quality_pipeline.ingest.batches import Batch
from quality_pipeline.ingest.databases.connections import (
    SourceDownError,
    SourceSetupError,
    connect,
)
from quality_pipeline.ingest.databases.new_rows import SourceReading
from quality_pipeline.ingest.databases.positions import load_position, overlap_floor
from quality_pipeline.ingest.databases.relation import Relation
from quality_pipeline.progress import Progress
from quality_pipeline.warehouse.project import Project


def read_sources(project: Project, progress: Progress) -> Iterator[Batch]:
    """What is new in each source. Stores nothing: the batches carry the new cursors."""
    for source in project.settings.sources:
        reading = SourceReading(source, project.settings.input, progress)
        try:
            with connect(source, project.directory) as connection:
                position = load_position(project, source, connection.engine.url)
                yield from reading.batches(Relation(connection, source), position)
        except SourceSetupError as error:
            progress.input.unusable.append(f"sql:{source.name}: {error}")
        except SourceDownError as error:
            progress.input.unreachable.append(f"sql:{source.name}: {error}")


def sources_have_news(project: Project) -> bool:
    """A cheap look, for the sensor."""
    return any(_has_news(project, source) for source in project.settings.sources)


def _has_news(project: Project, source: SqlSource) -> bool:
    try:
        with connect(source, project.directory) as connection:
            position = load_position(project, source, connection.engine.url)
            relation = Relation(connection, source)
            top = relation.top()
            overlap_floor(top, source)  # a cursor that no run can use is not news
            return str(top) != position.top or relation.count_from(position.floor) != position.rows
    except (SourceSetupError, SourceDownError):
        return False  # or the sensor would start a failing run on every tick
