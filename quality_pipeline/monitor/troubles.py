"""Incidents as a person meets them: those that tell of one fall are one trouble."""

from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from quality_pipeline.monitor.figures.slices import JUDGED
from quality_pipeline.monitor.firings import Firing, Severity, overlap
from quality_pipeline.monitor.incidents import firing_of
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


def troubles_of(incidents: Iterable[Json]) -> list[Trouble]:
    """Of unresolved incidents. Critical ones come first, and then those that name a cause."""
    found: list[tuple[Firing, Trouble]] = []
    for incident in sorted(incidents, key=_rank):
        firing = firing_of(incident)
        if known := next((trouble for cause, trouble in found if _explains(cause, firing)), None):
            known.incidents.append(incident)
        else:
            found.append((firing, Trouble([incident])))
    return sorted((trouble for _, trouble in found), key=lambda trouble: trouble.severity)


def concerns(incident: Json, app: str | None) -> bool:
    """Whether it is about this app, or about no one app. None is any app, and "" no app."""
    return app is None or firing_of(incident).scope.get("app", app) == app


def _rank(incident: Json) -> int:
    return _CAUSES.index(incident["rule"]) if incident["rule"] in _CAUSES else len(_CAUSES)


def _explains(cause: Firing, effect: Firing) -> bool:
    if not overlap(cause.scope, effect.scope):
        return False
    if effect.rule in _THRESHOLD_RULES:
        return cause.metric in JUDGED
    return cause.rule == "retrieval_empty" and effect.metric == "refusal_rate"
