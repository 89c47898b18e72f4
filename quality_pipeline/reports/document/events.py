"""The incidents and the runs of suites in a period."""

from datetime import UTC, datetime, time, timedelta

import msgspec
import sqlalchemy as sa
from msgspec.structs import replace

from quality_pipeline.evals.ci_reports import run_name
from quality_pipeline.monitor.firings import Firing
from quality_pipeline.monitor.incidents import firing_of
from quality_pipeline.monitor.troubles import troubles_of
from quality_pipeline.records import Json
from quality_pipeline.reports.document.blocks import Block, Item, Items, Section, Table, Text, Tone
from quality_pipeline.reports.document.period import WEEK, Period, spelt_day
from quality_pipeline.reports.document.scope import Scope
from quality_pipeline.reports.overview import incidents_in
from quality_pipeline.reports.spelling import plural
from quality_pipeline.warehouse.query import Queries
from quality_pipeline.warehouse.state_tables import EVAL_RUNS

_MOST_INCIDENTS, _MOST_SUITES = 6, 20
_TONES: dict[str, Tone] = {"critical": "bad", "failed": "bad", "warning": "warning"}


def incidents(scope: Scope) -> Section:
    """Those that are open first. Troubles that were over before a run saw them come last."""
    period, known = scope.period, incidents_in(scope.project, scope.app, with_resolved=True)
    begun = [row for row in known if row["began_at"].date() <= period.last]
    unresolved = troubles_of(row for row in begun if row["status"] != "resolved")
    resolved = [r for r in begun if r["status"] == "resolved" and firing_of(r).day >= period.first]
    found = [(trouble, "still open") for trouble in unresolved]
    found += [(trouble, "resolved") for trouble in troubles_of(resolved)]
    listed = [
        (firing_of(trouble.cause), trouble.severity, state, f"It began on {spelt_day(began)}.")
        for trouble, state in found
        for began in [trouble.began_at.date()]
    ]
    told = [firing_of(row) for trouble, _ in found for row in trouble.incidents]
    for row in _warnings(scope):
        firing = msgspec.convert(row["evidence"], Firing)
        if not any(map(firing.is_about, told)):
            told.append(firing)
            when = f"The rule fired on {Period(row['first_day'], row['last_day'])}."
            listed.append((firing, row["severity"], "opened no incident", when))

    items = [_incident(scope, *parts) for parts in listed[:_MOST_INCIDENTS]]
    blocks: list[Block] = [Items(items) if items else Text("There was none in these days.")]
    if more := len(listed) - len(items):
        blocks.append(Text(f"The dashboard's Warnings page has {more:,} more.", "muted"))
    later = [r for r in known if r["began_at"].date() > period.last and r["status"] != "resolved"]
    if since := len(troubles_of(later)):
        count = plural(since, "incident began later and is", "incidents began later and are")
        blocks.append(Text(f"{count} open now.", "warning"))
    return Section("Incidents", blocks, is_brief=True)


def critical_now(scope: Scope) -> str | None:
    """For the top of the report, since a week's mean can hide what is wrong in one place now."""
    if scope.period.last < scope.stored[-1] - timedelta(WEEK):  # a report on the past
        return None
    troubles = troubles_of(incidents_in(scope.project, scope.app))
    if not (critical := [trouble for trouble in troubles if trouble.severity == "critical"]):
        return None
    count = plural(len(critical), "critical incident is", "critical incidents are")
    first = critical[0].cause
    named = f"{first['rule']} in {first['subject']}"
    return f"{count} open, among them {named}." if critical[1:] else f"{count} open: {named}."


def eval_runs(scope: Scope) -> Section:
    start = datetime.combine(scope.period.first, time.min, UTC)
    end = datetime.combine(scope.period.last, time.max, UTC)
    query = EVAL_RUNS.select().where(EVAL_RUNS.c.time.between(start, end))
    suites: dict[str, list[Json]] = {}
    for row in scope.project.state.read(query.order_by(EVAL_RUNS.c.time)):
        suites.setdefault(run_name(row._asdict()), []).append(row._asdict())
    later = scope.project.state.read(sa.select(EVAL_RUNS.c.status).where(EVAL_RUNS.c.time > end))
    failed = sum(run.status == "failed" for run in later)
    told = f"Since then there {'were' if later[1:] else 'was'} {plural(len(later), 'run')}"
    since = [Text(f"{told}, and {failed or 'none'} failed.", "muted")] if later else []
    if not suites:
        return Section("Eval runs", [Text("No suite was run in these days."), *since])
    names = sorted(suites, key=lambda name: (suites[name][-1]["status"] != "failed", name))
    headings = ["Suite", "Latest run", "Result", "Figures", ">Runs", ">Failed runs"]
    rows = [_suite(name, suites[name]) for name in names[:_MOST_SUITES]]
    blocks: list[Block] = [Table("", headings, rows), *since]
    if more := len(names) - len(rows):
        blocks.append(Text(f"`quality eval history` has {more:,} more.", "muted"))
    if scope.app:
        blocks.append(Text("A suite belongs to no one app, so these are the project's.", "muted"))
    return Section("Eval runs", blocks)


def _warnings(scope: Scope) -> list[Json]:
    with Queries(scope.project, scope.days) as queries:
        rows = queries.rows("reports/warnings", app=scope.app)
    first, last = scope.period
    return [
        r
        for r in rows
        if not r["within_noise"] and r["first_day"] <= last and r["last_day"] >= first
    ]


def _incident(scope: Scope, firing: Firing, severity: str, state: str, when: str) -> Item:
    # A turn's id can hold its user's.
    words = replace(firing, turn_ids=[]).words(scope.project.settings.rules.language)
    name = scope.topic_name(firing.topic_id)
    title = f"{firing.rule}: {firing.subject}" + (f" ({name})" if name else "")
    marks = [Text(severity, _TONES[severity]), Text(state, "muted")]
    lines = [f"{when} {words['detail']}"]
    return Item(title, marks, [*lines, words["next_step"]] if state == "still open" else lines)


def _suite(name: str, runs: list[Json]) -> list[str | Text]:
    last = runs[-1]
    figures = [f"{metric} {value:.2f}" for metric, value in last["metrics"].items()]
    if is_gate := last["kind"] == "gate":
        figures.insert(0, f"{last['passed']:,} of {plural(last['cases'], 'case')} passed")
    if last["errors"]:
        figures.append(plural(last["errors"], "error"))
    result = Text(last["status"], _TONES.get(last["status"], "good")) if is_gate else "a trend"
    failed = sum(run["status"] == "failed" for run in runs)
    return [
        name,
        spelt_day(last["time"].date()),
        result,
        ", ".join(figures),
        f"{len(runs):,}",
        f"{failed:,}",
    ]
