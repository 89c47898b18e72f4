"""`extracted_turns` to `turn_topics`."""

from quality_pipeline.digests import digest
from quality_pipeline.insights.topics.space_names import space_name
from quality_pipeline.warehouse.catalogue import CONVERSATIONS, EXTRACTED_TURNS, TURN_TOPICS
from quality_pipeline.warehouse.project import Project
from quality_pipeline.warehouse.stages import Stage, Work


def _group(work: Work) -> None:
    from quality_pipeline.insights.topics.grouping import group  # slow to import

    group(work)


def _fingerprint(project: Project) -> str:
    return digest(
        space_name(project.settings.topics), project.settings.select, project.settings.redaction
    )


GROUPING = Stage(EXTRACTED_TURNS, TURN_TOPICS, _fingerprint, _group, also_reads=(CONVERSATIONS,))
