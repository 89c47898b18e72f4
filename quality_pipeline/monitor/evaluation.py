"""Runs the rules. One that raises is reported as a firing, and the others still run."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from datetime import UTC, date, datetime, time, timedelta
from functools import partial
from typing import Any

from quality_pipeline.config.rules import LOOKBACK_DAYS
from quality_pipeline.metric_names import GROUNDEDNESS_METRICS
from quality_pipeline.monitor.evidence import with_evidence
from quality_pipeline.monitor.figures.period import Period
from quality_pipeline.monitor.figures.saved import SavedFigures, are_worth_saving
from quality_pipeline.monitor.firings import RULE_FAILED, DayOfFirings, Firing, by_day, overlap
from quality_pipeline.monitor.rules import DAY_RULES, TIMED_RULES, Rule
from quality_pipeline.monitor.topics import PresentTopics
from quality_pipeline.scoring.metrics import project_metrics
from quality_pipeline.warehouse.catalogue import EXTRACTED_TURNS
from quality_pipeline.warehouse.delta import TURNS_AT_ONCE
from quality_pipeline.warehouse.outages import raise_if_outage
from quality_pipeline.warehouse.project import Project
from quality_pipeline.warehouse.query import Queries

_OF_NO_ANSWER = ("refusal_rate", "no_context_rate", "provider_failure_rate")


def evaluate_days(
    project: Project, days: Sequence[date], earlier: Sequence[Firing] = (), *, save: bool = False
) -> list[DayOfFirings]:
    """Oldest first, since a day's baseline leaves out what fired before it.

    It stores nothing but, with `save`, the figures of busy days.
    """
    rules = [rule for rule in DAY_RULES if rule.is_on(project.settings)]
    found: list[DayOfFirings] = []
    earlier = [*map(PresentTopics(project).followed, earlier)]
    metrics = {
        n: m
        for n, m in project_metrics(project).items()
        if (m.is_watched and n not in GROUNDEDNESS_METRICS) or m.limit is not None
    }
    lower = [name for name, metric in metrics.items() if not metric.higher_is_better]
    turns = project.open(EXTRACTED_TURNS)
    for group in reversed([*turns.day_groups(days)]):
        read = {day - timedelta(back) for day in group for back in range(LOOKBACK_DAYS + 1)}
        known = [f for f in (*earlier, *(day.worst for day in found)) if f.day in read]
        read = read.union(*(f.baseline_days for f in known))
        with Queries(project, read, as_written=True) as queries, ExitStack() as stack:
            saved = None
            parts = [*turns.day_groups(read & turns.marks.keys(), TURNS_AT_ONCE)]
            if save and are_worth_saving(queries, read):
                saved = stack.enter_context(SavedFigures(project, queries, read))
            keep = saved.keep if saved else partial(queries.keep, parts=parts)
            keep("rules/turn_figures")
            keep(
                "rules/metric_values",
                watched=[*metrics],
                lower_is_better=lower,
                with_groundedness=not metrics.keys().isdisjoint(GROUNDEDNESS_METRICS),
            )
            period = Period(queries, project.settings.rules, sorted(group), known, metrics, saved)
            found += with_evidence(period, [*_evaluate_period(period, rules)])
    return found


def evaluate_now(project: Project, now: datetime) -> list[Firing]:
    return [
        firing
        for rule in TIMED_RULES
        if rule.is_on(project.settings)
        for firing in _guarded(rule, project, now, project.settings.rules, now)
    ]


def _evaluate_period(period: Period, rules: Sequence[Rule[Period, date]]) -> Iterator[DayOfFirings]:
    for day in period.days:
        end = datetime.combine(day + timedelta(1), time(), UTC)
        firings = (f for rule in rules for f in _guarded(rule, period, day, period.settings, end))
        kept = by_day(_without_echoes([firing for firing in firings if firing.day == day]))
        period.firings += (worst for worst, _ in kept)
        yield from kept


def _without_echoes(firings: list[Firing]) -> list[Firing]:
    """Refusals and failures also end conversations unanswered. That is one trouble, told once."""
    refusals = [f.slice for f in firings if f.metric in _OF_NO_ANSWER and not f.within_noise]
    return [
        firing
        for firing in firings
        if (firing.rule, firing.metric) != ("quality_drop", "ended_unanswered")
        or not any(overlap(firing.slice, other) for other in refusals)
    ]


def _guarded(
    rule: Rule[Any, Any], source: object, when: object, settings: Any, end: datetime
) -> list[Firing]:
    try:
        return [f for window in rule.read(source, when) for f in rule.check(window, settings)]
    except Exception as error:
        raise_if_outage(error)
        failure = Firing(
            rule=RULE_FAILED,
            scope={"name": rule.name},
            window_end=end,
            metric="errors",
            value=1,
            threshold=0,
            facts={"error": type(error).__name__},  # its message could quote a conversation
        )
        return [failure]
