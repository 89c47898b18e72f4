"""PagerDuty's Events API v2. An incident is one alert there, found by its dedup_key."""

import msgspec

from quality_pipeline.config import Notifier
from quality_pipeline.monitor.notifiers.message import SENDER, Message, secret, shortened
from quality_pipeline.monitor.notifiers.posting import post
from quality_pipeline.records import Json

_EVENTS_URL = "https://events.pagerduty.com/v2/enqueue"
_LONGEST_SUMMARY = 1_024
_LONGEST_LABEL = 255
_LONGEST_DETAIL = 10_000  # an event may have 512 KB in all


def send(notifier: Notifier, message: Message) -> None:
    notice = message.notice
    alert = {"routing_key": secret(notifier.routing_key_env), "dedup_key": notice.incident_key}
    events = [] if notice.event == "resolved" else [_trigger(message)]
    if notice.event in ("resolved", "test"):  # a test leaves no alert open
        events.append({"event_action": "resolve"})
    for event in events:
        body = msgspec.json.encode(alert | event)
        post(notifier, body, final={400}, default_url=_EVENTS_URL)


def _trigger(message: Message) -> Json:
    notice = message.notice
    summary = " ".join(f"{message.title}. {notice.detail}".split())
    labels = {"source": notice.app or SENDER, "component": notice.subject, "class": notice.rule}
    details = ("key", "incident_id", "next_step", "metric", "value", "threshold")
    known = {"cause": notice.cause, "topic_id": notice.topic_id, "topic_name": message.topic_name}
    return {
        "event_action": "trigger",
        "client": SENDER,
        "links": [{"href": url} for url in message.all_links],
        "payload": {
            "summary": shortened(summary, _LONGEST_SUMMARY),
            "severity": "info" if notice.event == "test" else notice.severity,
            "timestamp": message.queued_at.isoformat(timespec="milliseconds"),
            "custom_details": {name: getattr(notice, name) for name in details}
            | {name: value for name, value in known.items() if value is not None}
            | {"detail": shortened(notice.detail, _LONGEST_DETAIL)},
            **{key: shortened(text, _LONGEST_LABEL) for key, text in labels.items() if text},
        },
    }
