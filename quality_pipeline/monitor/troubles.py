"""Incidents as a person meets them: those that tell of one fall are one trouble."""

from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from quality_pipeline.monitor.figures.slices import JUDGED
from quality_pipeline.monitor.firings import Firing, Severity, overlap
from quality_pipeline.monitor.incidents import firing_of
from quality_pipeline.monitor.topics import in_topic
from quality_pipeline.records import Json

_THRESHOLD_RULES = ("rag_low_faithfulness", "rag_ungrounded_spike")
# The rules that can explain another's firing, the most telling first.
_CAUSES = ("retrieval_empty", "parse_failures", "quality_drop", "rag_low_faithfulness")


class Trouble(NamedTuple):
    incidents: list[Json]  # the first is the one that comes nearest to naming the cause

    @property
    def cause(self) -> Json:
        return self.incidents[0]

    @property
    def severity(self) -> Severity:
        is_critical = any(incident["severity"] == "critical" for incident in self.incidents)
        return "critical" if is_critical else "warning"

    @property
    def began_at(self) -> datetime:
        onsets: list[datetime] = [incident["began_at"] for incident in self.incidents]
        return min(onsets)

    @property
    def is_acknowledged(self) -> bool:
        return all(incident["status"] == "acknowledged" for incident in self.incidents)

    @property
    def silenced_until(self) -> datetime | None:
        """When the first of its incidents can notify again."""
        ends = [incident["silenced_until"] for incident in self.incidents]
        return min(ends) if all(ends) else None


def troubles_of(incidents: Iterable[Json]) -> list[Trouble]:
    """Of unresolved incidents. Critical ones come first, and then those that name a cause."""
    found: list[tuple[Firing, Trouble]] = []
    for incident in sorted(incidents, key=_rank):
        firing = in_topic(firing_of(incident), incident["topic_id"])
        if known := next((trouble for cause, trouble in found if _explains(cause, firing)), None):
            known.incidents.append(incident)
        else:
            found.append((firing, Trouble([incident])))
    return sorted((trouble for _, trouble in found), key=lambda trouble: trouble.severity)


def _rank(incident: Json) -> tuple[int, bool]:
    """A cause in one app goes before one across apps, so it gets that app's other incidents."""
    rule = incident["rule"]
    return _CAUSES.index(rule) if rule in _CAUSES else len(_CAUSES), incident["app"] is None


def _explains(cause: Firing, effect: Firing) -> bool:
    if not overlap(cause.scope, effect.scope):
        return False
    if cause.rule == effect.rule and "topic" in cause.scope and cause.scope == effect.scope:
        return True  # a person has merged their topics
    if effect.rule in _THRESHOLD_RULES:
        return cause.metric in JUDGED
    if effect.rule == "provider_throttling":
        return cause.metric == "provider_failure_rate"
    if effect.rule == "score_threshold":
        return cause.rule == "quality_drop"
    return cause.rule == "retrieval_empty" and effect.metric == "refusal_rate"
