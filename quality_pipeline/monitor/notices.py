"""What a notifier is given to send. It holds figures and labels, never conversation text."""

import secrets
from datetime import UTC, datetime
from typing import Literal

import msgspec

from quality_pipeline.languages import language
from quality_pipeline.monitor.firings import Firing, Severity
from quality_pipeline.records import Cause

Event = Literal["opened", "worse", "resolved", "test", "report"]


class Notice(msgspec.Struct, frozen=True, kw_only=True):
    key: str  # the same for every try, so that a receiver can drop repeats
    incident_key: str  # the same for all the notices of one incident
    incident_id: int | None = None
    event: Event
    severity: Severity
    title: str
    detail: str
    next_step: str = ""
    rule: str = ""
    subject: str = ""
    app: str | None = None  # None when it is about no one app
    metric: str | None = None
    value: float | None = None
    threshold: float | None = None
    window_end: datetime
    turn_ids: list[str] = []
    topic_id: int | None = None  # its name is looked up when the notice is sent, and never stored
    cause: Cause | None = None


def notice_of(
    event: Event,
    incident_id: int,
    token: str,
    severity: Severity,
    firing: Firing,
    code: str,
    *,
    was_closed: bool = False,
) -> Notice:
    """`was_closed`: receivers heard this incident resolve, and would drop a key as a repeat."""
    say = language(code).say
    values = {"rule": firing.rule, "subject": firing.subject, "window_end": firing.window_end}
    is_over = event == "resolved"
    words = {"detail": say("notice", "resolved_detail", values)} if is_over else firing.words(code)
    return Notice(
        key=f"{token}-{event}" + (f"-{secrets.token_hex(4)}" if was_closed else ""),
        incident_key=token,
        incident_id=incident_id,
        event=event,
        severity=severity,
        title=say("notice", "reopened" if was_closed and event == "opened" else event, values),
        detail=words["detail"],
        next_step=words.get("next_step", ""),
        rule=firing.rule,
        subject=firing.subject,
        app=firing.scope.get("app"),
        metric=firing.metric,
        value=firing.value,
        threshold=firing.threshold,
        window_end=firing.window_end,
        turn_ids=[] if is_over else firing.turn_ids,
        topic_id=firing.topic_id,
        cause=firing.cause,
    )


def trial_notice(code: str) -> Notice:
    say, token = language(code).say, secrets.token_hex(12)
    return Notice(
        key=f"{token}-test",
        incident_key=token,
        event="test",
        severity="warning",
        title=say("notice", "test", {}),
        detail=say("notice", "test_detail", {}),
        window_end=datetime.now(UTC),
    )
