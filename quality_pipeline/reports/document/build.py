"""Puts a report together."""

import re
from collections.abc import Iterator
from datetime import UTC, date, datetime

from quality_pipeline.insights.audits import latest_audit
from quality_pipeline.pipeline import days_behind
from quality_pipeline.records import NO_VALUE
from quality_pipeline.reports.browsing import Filters, extent
from quality_pipeline.reports.document import events, figures, fixes
from quality_pipeline.reports.document.blocks import Document, Section, Text
from quality_pipeline.reports.document.comparing import compared
from quality_pipeline.reports.document.period import Period, choose_period, spelt_day
from quality_pipeline.reports.document.scope import Scope
from quality_pipeline.reports.spelling import plural
from quality_pipeline.warehouse import tombstones
from quality_pipeline.warehouse.project import Project

WORST_ANSWERS = 5

_TOLERATED = 0.02  # the share of answers that may lack the judge's verdict without a warning
_NO_AUDIT = (
    "No audit{} has labels yet, so the figures are the judge's alone. `quality audit` estimates "
    "the true share of wrong answers from about 100 labels."
)


def build_document(
    project: Project,
    filters: Filters,
    actor: str,
    *,
    quotes: int = 0,
    topic_names: bool = False,
) -> Document:
    """Of the filters, only the days and the app count.

    `quotes` is how many of the worst answers to quote. With 0 no conversation is quoted anywhere.
    """
    now, app = datetime.now(UTC), filters.app
    stored = extent(project, Filters(first=date.min, app=app)).days
    period = choose_period(stored, filters.first, filters.last, now.date())
    is_erasing = bool(tombstones.unfinished(project.state))
    scope = Scope(project, app, period, stored, actor, 0 if is_erasing else quotes, topic_names)
    headline, sections = _contents(scope) if scope.days else _without_turns(scope)
    warnings = [*_warnings(scope, now.date())]
    if quotes and is_erasing:
        warnings.append("Nothing is quoted, since an erasure is unfinished.")
    of_app = "" if app is None else f" of {'turns with no app' if app == NO_VALUE else app}"
    slug = "-".join(re.findall(r"[A-Za-z0-9_]+", app or ""))[:40]
    return Document(
        title=f"Answer quality{of_app}, {period}",
        name="-".join(filter(None, ("quality-report", slug, str(period.last)))),
        scope=_extent(scope),
        headline=headline,
        warnings=warnings,
        sections=sections,
        footer=_footer(scope, now),
        link=scope.link("Open the dashboard", "/"),
        download=scope.link("Download the report", "/report"),
        has_unnamed_topics=scope.has_withheld_a_name,
    )


def _contents(scope: Scope) -> tuple[Text, list[Section]]:
    headline, changed, details = compared(scope)
    sections = [
        changed,
        fixes.fixes(scope),
        _audit(scope),
        figures.trends(scope, details),
        figures.coverage(scope),
        events.incidents(scope),
        events.eval_runs(scope),
        figures.cost(scope),
        fixes.worst_answers(scope),
    ]
    return headline, [*filter(None, sections)]


def _without_turns(scope: Scope) -> tuple[Text, list[Section]]:
    hint = "None is stored at all."
    if scope.stored:
        hint = f"The stored ones are from {Period(scope.stored[0], scope.stored[-1])}."
    headline = Text(f"There are no turns in these days. {hint}", "warning")
    return headline, [events.incidents(scope), events.eval_runs(scope)]


def _audit(scope: Scope) -> Section:
    title = "The latest audit"
    if not (audit := latest_audit(scope.project, scope.app)):
        return Section(title, [Text(_NO_AUDIT.format(" of this app" * bool(scope.app)), "muted")])
    drawn = Period(audit["first_day"], audit["last_day"])
    sample = f"The sample was drawn from {audit['scope']}."
    sample += "" if drawn.among(scope.days) else " None of them is of this report's days."
    blocks = [Text(f"{audit['sentence']} {sample}")]
    blocks += [Text(audit["caveat"], "warning")] if audit["caveat"] else []
    return Section(title, blocks, is_brief=True)


def _extent(scope: Scope) -> str:
    if not scope.days:
        return "Days are in UTC."
    totals = scope.now.totals
    counts = f"{plural(totals['answers'], 'answer')}, {totals['graded']:,} of them graded."
    against = f" Compared with {scope.period.before}." if scope.days_before else ""
    return f"{counts}{against} Days are in UTC."


def _warnings(scope: Scope, today: date) -> Iterator[str]:
    period = scope.period
    if behind := Period(period.before.first, period.last).among(days_behind(scope.project)):
        count = plural(len(behind), "day is", "days are")
        yield (
            f"The figures may be out of date: {count} behind the logs or the settings. "
            "`quality run` updates them."
        )
    if not scope.days:
        return
    if critical := events.critical_now(scope):
        yield critical
    if (latest := scope.stored[-1]) <= period.last and (today - latest).days > 1:
        yield f"No turn is stored after {spelt_day(latest, with_year=True)}."
    if not scope.project.settings.judge.enabled:
        yield "The judge is switched off, so new answers are not graded."
    totals = scope.now.totals
    if totals["pending"] + totals["errors"] > _TOLERATED * totals["answers"]:
        waiting, failed = plural(totals["pending"], "turn waits", "turns wait"), totals["errors"]
        yield f"The figures are partial: {waiting} for the judge, and it failed on {failed:,}."
    if totals["judges"] > 1:
        yield "The judge changed in these days. Scores of different judges are never compared."
    if today in scope.days:
        yield f"The last day, {spelt_day(today)}, is not over, so its counts and cost will grow."
    now, before = len(scope.days), len(scope.days_before)
    if min(now, before or now) * 2 <= period.length:
        earlier = f", and on {before:,} of those before" if before else ""
        yield f"There are turns on {now:,} of these {period.length:,} days{earlier}."


def _footer(scope: Scope, now: datetime) -> str:
    parts = [
        f"Made by quality-pipeline on {spelt_day(now.date(), with_year=True)} at {now:%H:%M} UTC."
    ]
    if scope.days and (judge := scope.now.totals.get("judge_version")):
        parts.append(f"The judge is {judge}.")
    parts.append(
        "It quotes conversations, with personal details redacted where they were recognised."
        if scope.quotes
        else "It quotes no conversation."
    )
    if scope.has_withheld_a_name:
        parts.append(
            "A topic that no person has named goes by its number; `quality topics` lists them."
        )
    return " ".join(parts)
