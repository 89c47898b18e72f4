"""A table's figures for each day, and the checks on its rows."""

from collections.abc import Collection
from datetime import date
from typing import NamedTuple

from quality_pipeline.pipeline import days_behind_in, with_inputs
from quality_pipeline.records import Json
from quality_pipeline.warehouse import catalogue
from quality_pipeline.warehouse.project import Project
from quality_pipeline.warehouse.query import Queries

UNIQUE_KEYS = "unique_keys"
ACCOUNTED_FOR = "every_turn_accounted_for"

_TURN_TABLES = (
    catalogue.EXTRACTED_TURNS,
    catalogue.CONVERSATIONS,
    catalogue.TURN_TOPICS,
    catalogue.JUDGED_SCORES,
    catalogue.CAUSES,
    catalogue.DAILY_AGGREGATES,
)


class Audit(NamedTuple):
    figures: dict[date, Json]  # for the days that have rows
    violations: dict[str, int]  # for each check, the rows that break it


def checks_of(table: catalogue.Table) -> dict[str, str]:
    """The names of the table's checks, with what each asserts."""
    checks = {UNIQUE_KEYS: f"There is one row for each {table.grain}."}
    if table in _TURN_TABLES:
        checks[ACCOUNTED_FOR] = "No turn of the table before it is lost or left unexplained."
    return checks


def audit(project: Project, table: catalogue.Table, days: Collection[date] | None) -> Audit:
    """With no `days`, the whole table is checked and there are no figures."""
    with Queries(project, days, as_written=True) as queries:
        parameters = {}
        if table in _TURN_TABLES:
            # On a day that is behind or has pending work, a missing turn is yet to come.
            # The marks are those of the versions that are checked, since other runs go on.
            opened = queries.snapshots(with_inputs(table))
            unsettled = days_behind_in(project, opened)
            unsettled += (day for day, mark in opened[table].marks.items() if mark.sealed)
            parameters["settled_days"] = sorted({*(days or ())}.difference(unsettled))
        if table is catalogue.JUDGED_SCORES:
            queries.keep("checks/judged_turns")  # its view is slow, and would be read three times
        (violations,) = queries.rows(f"checks/{table.name}", **parameters)
        figures = queries.rows(f"figures/{table.name}") if days else []
    return Audit({row.pop("day"): row for row in figures}, violations)
