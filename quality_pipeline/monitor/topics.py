"""A firing stores its topic's id alone. The name, and any later merge, are looked up here."""

from collections.abc import Iterable

import msgspec
from msgspec.structs import replace

from quality_pipeline.insights.topics.records import Topic, stored_topics
from quality_pipeline.monitor.firings import Firing
from quality_pipeline.records import Json
from quality_pipeline.warehouse.project import Project


class PresentTopics:
    def __init__(self, project: Project) -> None:
        self._known = stored_topics(project)
        self._sends_any_name = project.settings.topics.names_in_notices

    def followed(self, firing: Firing) -> Firing:
        """The firing as one of the topic that has taken its own in."""
        topic = self._find(firing.topic_id)
        return in_topic(firing, topic.topic_id) if topic else firing

    def is_about(self, firing: Firing, other: Firing) -> bool:
        return self.followed(firing).is_about(self.followed(other))

    def share_a_topic(self, firing: Firing, other: Firing) -> bool:
        topic = self._find(firing.topic_id)
        return topic is not None and topic == self._find(other.topic_id)

    def shown(self, firing: Firing) -> Json:
        """What a list of incidents or warnings adds to a stored row."""
        topic = self._find(firing.topic_id)
        return {
            "topic_id": topic.topic_id if topic else firing.topic_id,
            "topic_name": topic.name if topic else None,
            "cause": firing.cause,
        }

    def name_to_send(self, topic_id: int | None) -> str | None:
        """A name that no person gave is made of users' words, so it needs a setting to leave."""
        topic = self._find(topic_id)
        return (
            topic.name if topic and (topic.is_named_by_a_person or self._sends_any_name) else None
        )

    def _find(self, topic_id: int | None) -> Topic | None:
        return None if topic_id is None else self._known.get(topic_id)


def with_topics(project: Project, warnings: Iterable[Json]) -> list[Json]:
    """Rows that have a firing as `evidence`, each with its topic and cause."""
    topics = PresentTopics(project)
    return [row | topics.shown(msgspec.convert(row["evidence"], Firing)) for row in warnings]


def named_subject(row: Json) -> str:
    """Such as `shop topic=7 (late parcels)`."""
    return str(row["subject"]) + (f" ({row['topic_name']})" if row["topic_name"] else "")


def in_topic(firing: Firing, topic_id: int) -> Firing:
    """With another id in its scope, if its slice is a topic."""
    if "topic" not in firing.scope:
        return firing
    return replace(firing, scope=firing.scope | {"topic": str(topic_id)})
