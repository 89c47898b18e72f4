"""Where the evidence for a warning can be seen."""

from urllib.parse import quote

import msgspec

from quality_pipeline.metric_names import GROUNDEDNESS_METRICS
from quality_pipeline.monitor.firings import Firing
from quality_pipeline.records import NO_VALUE, Json
from quality_pipeline.reports.browsing import LABELS, Filters
from quality_pipeline.web.links import conversations_by, filtered_link, link

_SLICE_KEYS = (*LABELS, "source", "tool", "tag")
# How the list puts the turns that show a metric first.
_LISTED_BY = {
    **{metric: {"order": metric} for metric in GROUNDEDNESS_METRICS},
    "ungrounded_share": {"order": "faithfulness"},
    "refusal_rate": {"status": "refused"},
    "no_context_rate": {"status": "no_context"},
    "answered_without_context_rate": {"status": "no_context"},
    "provider_failure_rate": {"cause": "provider"},
    "judge_errors": {"status": "error"},
}


def evidence_link(evidence: Json) -> tuple[str, str] | None:
    """The words and the URL of a link to the run, the ratings or the turns that a firing read."""
    firing = msgspec.convert(evidence, Firing)
    chosen: Json = {k: value or NO_VALUE for k, value in firing.scope.items() if k in _SLICE_KEYS}
    if "topic" in firing.scope:
        chosen["topic"] = firing.topic_id
    if "run_id" in firing.facts:
        return "See the run", f"/eval-runs/{quote(firing.facts['run_id'], safe='')}"
    if firing.rule == "wrong_data_reports":  # its window holds the ratings, not their turns
        return "See the turns rated down", link("/inbox", chosen, why="rated_down")
    if not firing.turn_ids or firing.rule == "judge_drift":
        return None
    filters = Filters(**chosen, since=firing.window_start, until=firing.window_end)
    if firing.facts.get("level") == "conversation":
        if "topic" in chosen:  # conversations cannot be listed by topic
            return "See its turns", filtered_link("/turns", filters)
        listed = conversations_by(firing.metric)
        return "See its conversations", filtered_link("/conversations", filters, **listed)
    listed = (
        {"order": firing.metric} if "metric" in firing.scope else _LISTED_BY.get(firing.metric, {})
    )
    return "See its turns", filtered_link("/turns", filters, **listed)
