"""Firings to incidents: one notice when it opens, one if it gets worse, one when it resolves."""

import secrets
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import Any, Literal

import msgspec
import sqlalchemy as sa
from msgspec.structs import replace

from quality_pipeline.config import Settings
from quality_pipeline.errors import UsageError
from quality_pipeline.monitor.firings import RULE_FAILED, Firing, Severity
from quality_pipeline.monitor.notices import Event, notice_of
from quality_pipeline.monitor.notifiers import enqueue, was_closed
from quality_pipeline.monitor.silences import (
    Silence,
    in_force,
    list_silences,
    set_silences,
    silenced_until,
    silences_in,
)
from quality_pipeline.monitor.topics import PresentTopics
from quality_pipeline.records import Json
from quality_pipeline.warehouse.project import Project
from quality_pipeline.warehouse.state_tables import INCIDENTS

Unresolved = Literal["open", "acknowledged"]

NOTIFY_WITHIN = timedelta(hours=2)

_IS_UNRESOLVED = INCIDENTS.c.status != "resolved"


def update_incidents(
    project: Project, current: Sequence[Firing], now: datetime, *, may_resolve: bool
) -> None:
    """`current` is what fires as of the newest data. Notices are queued in the same transaction.

    A firing within noise opens and changes nothing, but it keeps an open incident from resolving.
    """
    if not current and not project.state.read(INCIDENTS.select().where(_IS_UNRESOLVED).limit(1)):
        return
    oldest = min((firing.window_end for firing in current), default=now)
    wanted = INCIDENTS.select().where(_IS_UNRESOLVED | (INCIDENTS.c.last_window_end >= oldest))
    blind = {firing.subject for firing in current if firing.rule == RULE_FAILED}
    topics = PresentTopics(project)
    with project.state.transaction() as connection:
        known = [row._asdict() for row in connection.execute(wanted.order_by(INCIDENTS.c.id))]
        firing_ids: set[int] = set()
        clear = [firing for firing in current if not firing.within_noise]
        for firing in sorted(clear, key=_precedence, reverse=True):
            same = [incident for incident in known if topics.is_about(firing, firing_of(incident))]
            live = [incident for incident in same if incident["status"] != "resolved"]
            if not live and any(i["last_window_end"] >= firing.window_end for i in same):
                continue  # a person has resolved it, and nothing newer has come
            if not live:
                live = [_open(connection, project.settings, firing, now)]
                known += live
            if firing_ids.isdisjoint(incident["id"] for incident in live):
                # A tag or source is about every topic's incident, and most about its own topic's.
                own = (i for i in live if topics.share_a_topic(firing, firing_of(i)))
                _refresh(connection, project.settings, next(own, live[0]), firing, now)
            firing_ids.update(incident["id"] for incident in live)
        for firing in (firing for firing in current if firing.within_noise):
            alike = (i for i in known if i["evidence"]["metric"] == firing.metric)
            firing_ids.update(i["id"] for i in alike if topics.is_about(firing, firing_of(i)))
        for incident in known:
            is_over = incident["id"] not in firing_ids and incident["rule"] not in blind
            if may_resolve and is_over and incident["status"] != "resolved":
                _resolve(connection, project.settings, incident, now)


def list_incidents(project: Project, *, with_resolved: bool = False) -> list[Json]:
    """Unresolved ones first, the worst and newest of them first."""
    query = INCIDENTS.select().order_by(
        ~_IS_UNRESOLVED, INCIDENTS.c.severity, INCIDENTS.c.id.desc()
    )
    rows = project.state.read(query if with_resolved else query.where(_IS_UNRESOLVED))
    silences, topics = list_silences(project), PresentTopics(project)
    return [
        {key: value for key, value in incident.items() if key != "token"}
        | {"silenced_until": silenced_until(incident, silences)}
        # A window can close after the firing on its first turns has opened the incident.
        | {"began_at": min(firing.onset, incident["opened_at"])}
        | topics.shown(firing)
        for incident in (row._asdict() for row in rows)
        for firing in [firing_of(incident)]
    ]


def acknowledge(project: Project, incident_id: int, actor: str, *, undo: bool = False) -> None:
    with project.state.transaction() as connection:
        incident = _unresolved(connection, incident_id)
        _change(connection, incident, status="open" if undo else "acknowledged", changed_by=actor)


def resolve(project: Project, incident_id: int, actor: str) -> None:
    with project.state.transaction() as connection:
        incident = _unresolved(connection, incident_id)
        _resolve(connection, project.settings, incident, datetime.now(UTC), actor)


def reopen(project: Project, incident_id: int, actor: str, status: Unresolved = "open") -> None:
    """Undo `resolve` or `acknowledge`. Whoever heard that it was resolved hears that it is back."""
    topics = PresentTopics(project)
    with project.state.transaction() as connection:
        incident = _stored(connection, incident_id)
        was_resolved = incident["status"] == "resolved"
        if was_resolved:
            _require_no_successor(connection, incident, topics)
        _change(connection, incident, status=status, resolved_at=None, changed_by=actor)
        if not (was_resolved and incident["notified_severity"]):
            return
        if _is_silenced(connection, incident, datetime.now(UTC)):
            _change(connection, incident, notified_severity=None)  # so it is told afterwards
        else:
            _notify(connection, project.settings, "opened", incident)


def silence(
    project: Project, target: int | str, app: str | None, until: datetime, actor: str
) -> list[Silence]:
    """Hold back the notices of an incident or a rule. Gives the silence that this replaces."""
    if isinstance(target, str):
        return set_silences(project, [Silence(rule=target, app=app, until=until)], actor)
    with project.state.transaction() as connection:
        rule = _unresolved(connection, target)["rule"]
    return set_silences(project, [Silence(rule=rule, incident_id=target, until=until)], actor)


def end_silences(project: Project, target: int | str, app: str | None, actor: str) -> list[Silence]:
    """End all that hold an incident back, or a rule's (in one app, if given). Gives those."""
    silences = list_silences(project)
    if isinstance(target, str):
        chosen = [s for s in silences if s.rule == target and app in (None, s.app)]
    else:
        with project.state.transaction() as connection:
            incident = _stored(connection, target)
        chosen = [s for s in silences if s.covers(incident)]
    return set_silences(project, [s.ended for s in chosen], actor)


def firing_of(incident: Json) -> Firing:
    return msgspec.convert(incident["evidence"], Firing)


def _precedence(firing: Firing) -> tuple[object, ...]:
    """Names settle a tie, so that the same firings always get the same numbers."""
    return firing.window_end, firing.badness, firing.rule, firing.subject


def _open(connection: sa.Connection, settings: Settings, firing: Firing, now: datetime) -> Json:
    insert = INCIDENTS.insert().values(
        token=secrets.token_hex(12),
        rule=firing.rule,
        status="open",
        severity=firing.severity,
        opened_at=now,
        **_described(firing, settings),
    )
    return connection.execute(insert.returning(INCIDENTS)).one()._asdict()


def _refresh(
    connection: sa.Connection, settings: Settings, incident: Json, firing: Firing, now: datetime
) -> None:
    firing = replace(firing, began=min(firing.onset, firing_of(incident).onset))
    _change(connection, incident, **_described(firing, settings))
    if firing.severity == "critical" and incident["severity"] != "critical":
        _change(connection, incident, severity="critical", status="open")
    is_fresh = now - firing.window_end <= NOTIFY_WITHIN and not firing.facts.get("backfill")
    told = incident["notified_severity"]
    if not is_fresh or told in (firing.severity, "critical") or incident["status"] != "open":
        return
    if not _is_silenced(connection, incident, now):
        _change(connection, incident, notified_severity=firing.severity)
        _notify(connection, settings, "worse" if told else "opened", incident)


def _resolve(
    connection: sa.Connection,
    settings: Settings,
    incident: Json,
    now: datetime,
    actor: str | None = None,
) -> None:
    _change(connection, incident, status="resolved", resolved_at=now, changed_by=actor)
    if incident["notified_severity"]:  # also under a silence, or a pager would stay open
        _notify(connection, settings, "resolved", incident)


def _notify(connection: sa.Connection, settings: Settings, event: Event, incident: Json) -> None:
    severity: Severity = incident["notified_severity"]
    firing, code = firing_of(incident), settings.rules.language
    token = incident["token"]
    closed = was_closed(connection, token)
    notice = notice_of(event, incident["id"], token, severity, firing, code, was_closed=closed)
    enqueue(connection, settings, notice)


def _described(firing: Firing, settings: Settings) -> Json:
    return {
        "subject": firing.subject,
        "app": firing.scope.get("app") or None,
        "last_window_end": firing.window_end,
        "evidence": msgspec.to_builtins(firing),
        **firing.words(settings.rules.language),
    }


def _change(connection: sa.Connection, incident: Json, **values: Any) -> None:
    incident |= values
    connection.execute(INCIDENTS.update().filter_by(id=incident["id"]).values(values))


def _stored(connection: sa.Connection, incident_id: int) -> Json:
    query = INCIDENTS.select().filter_by(id=incident_id)
    if not (0 < incident_id < 2**31 and (row := connection.execute(query).first())):
        raise UsageError(
            f"no open incident has the id {incident_id}. `quality warnings` lists them."
        )
    return row._asdict()


def _unresolved(connection: sa.Connection, incident_id: int) -> Json:
    incident = _stored(connection, incident_id)
    if incident["status"] == "resolved":
        raise UsageError(
            f"incident {incident_id} was already resolved by {incident['changed_by'] or 'its rule'}"
            f" at {incident['resolved_at']:%Y-%m-%d %H:%M} UTC."
        )
    return incident


def _require_no_successor(connection: sa.Connection, incident: Json, topics: PresentTopics) -> None:
    live = connection.execute(INCIDENTS.select().where(_IS_UNRESOLVED)).all()
    for other in (row._asdict() for row in live):
        if topics.is_about(firing_of(incident), firing_of(other)):
            raise UsageError(
                f"incident {incident['id']} stays resolved, since incident {other['id']} "
                "is open for the same problem."
            )


def _is_silenced(connection: sa.Connection, incident: Json, now: datetime) -> bool:
    return bool(silenced_until(incident, silences_in(connection.execute(in_force(now)))))
