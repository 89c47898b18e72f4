"""Keeps each day's worst firings in `warnings`."""

from collections.abc import Collection

import msgspec
import polars as pl
from msgspec.structs import replace

from quality_pipeline.config.rules import LOOKBACK_DAYS
from quality_pipeline.digests import digest
from quality_pipeline.monitor.firings import RULE_FAILED, DayOfFirings, Firing, by_day
from quality_pipeline.progress import Progress
from quality_pipeline.records import Json
from quality_pipeline.warehouse.catalogue import CAUSES, DAILY_AGGREGATES, TURN_TOPICS, WARNINGS
from quality_pipeline.warehouse.delta import StoredTable
from quality_pipeline.warehouse.project import Project
from quality_pipeline.warehouse.stages import Stage, Work
from quality_pipeline.warehouse.state import upsert
from quality_pipeline.warehouse.state_tables import TIMED_WARNINGS

_RULES_REVISION = 6  # raise it when a rule or its SQL changes


def stored_firings(table: StoredTable, column: str = "evidence") -> list[Firing]:
    """Each day's worst, or with the column `latest`, its last."""
    stored = table.scan().select(column).collect()[column]
    return [*map(msgspec.json.Decoder(Firing).decode, stored)]


def store_timed(project: Project, firings: Collection[Firing]) -> None:
    """The timer's firings, where they are worse than what their day has."""
    code = project.settings.rules.language
    days = TIMED_WARNINGS.c.day.in_({firing.day for firing in firings})
    rows = project.state.read(TIMED_WARNINGS.select().where(days))
    stored = [msgspec.convert(row.evidence, Firing) for row in rows]
    changed = [
        {"day": worst.day, "rule": worst.rule, "subject": worst.subject}
        | {"evidence": msgspec.to_builtins(worst), **worst.words(code)}
        for worst, _ in by_day([*stored, *firings])
        if worst not in stored
    ]
    if changed:
        with project.state.transaction() as connection:
            upsert(connection, TIMED_WARNINGS, changed)


def report_failures(firings: Collection[Firing], progress: Progress) -> None:
    progress.notes += {f.words("en")["detail"] for f in firings if f.rule == RULE_FAILED}


def _evaluate(work: Work) -> None:
    earlier = [firing for firing in stored_firings(work.output) if firing.day not in work.targets]
    from quality_pipeline.monitor.evaluation import evaluate_days  # slow to import

    found = evaluate_days(work.project, [*work.targets], earlier, save=True)
    report_failures([day.worst for day in found], work.progress)
    # Two scopes can have one spelling, as the app "a/b" and the surface "b" of the app "a" do.
    unique = {(day.worst.day, day.worst.rule, day.worst.subject): day for day in found}
    rows = [warning_row(day, work.project.settings.rules.language) for day in unique.values()]
    frame = pl.DataFrame(rows, schema=WARNINGS.empty().schema)
    marks = {day: replace(mark, not_before=None) for day, mark in work.targets.items()}
    work.output.replace_days(frame, marks)


def warning_row(day: DayOfFirings, code: str) -> Json:
    worst = day.worst
    return {
        **msgspec.structs.asdict(worst),
        **worst.words(code),
        "day": worst.day,
        "subject": worst.subject,
        "app": worst.scope.get("app") or None,
        "surface": worst.scope.get("surface") or None,
        "evidence": msgspec.json.encode(worst).decode(),
        "latest": msgspec.json.encode(day.latest).decode(),
    }


def _fingerprint(project: Project) -> str:
    settings = project.settings
    watched = {
        n: (s.higher_is_better, s.warn_below, s.warn_above) for n, s in settings.scorers.items()
    }
    return digest(_RULES_REVISION, settings.rules, settings.judge.enabled, watched)


RULE_EVALUATION = Stage(
    DAILY_AGGREGATES,
    WARNINGS,
    _fingerprint,
    _evaluate,
    LOOKBACK_DAYS,
    also_reads=(TURN_TOPICS, CAUSES),
)
