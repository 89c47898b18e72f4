"""Some days of turns, read once for all the rules."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any, TypeVar, cast

import polars as pl

from quality_pipeline.config import RuleSettings
from quality_pipeline.monitor.figures.saved import SavedFigures
from quality_pipeline.monitor.firings import Firing
from quality_pipeline.records import Json
from quality_pipeline.scoring.scorer import Metric
from quality_pipeline.warehouse.query import Queries

Made = TypeVar("Made")


@dataclass
class Period:
    queries: Queries  # with the tables turn_figures and metric_values
    settings: RuleSettings
    days: Sequence[date]  # on which windows end
    firings: list[Firing]  # of the days before the one that is being evaluated
    metrics: Mapping[str, Metric] = field(default_factory=dict)  # those in metric_values
    saved: SavedFigures | None = None
    _made: dict[object, Any] = field(default_factory=dict)

    def once(self, key: object, make: Callable[[], Made]) -> Made:
        if key not in self._made:
            self._made[key] = make()
        return cast(Made, self._made[key])

    def sums(self, query: str, **parameters: Any) -> pl.DataFrame:
        """The rows of a query that sums by hour. A group may have several, which add up."""
        return (self.saved or self.queries).frame(f"rules/{query}", **parameters)

    def rows(self, query: str, day: date, **parameters: Any) -> list[Json]:
        """One day's rows of a query that runs once for the whole period."""

        def by_day() -> dict[date, list[Json]]:
            found: dict[date, list[Json]] = {}
            for row in self.queries.rows(f"rules/{query}", days=self.days, **parameters):
                found.setdefault(row.pop("day"), []).append(row)
            return found

        return self.once((query, repr(parameters)), by_day).get(day, [])
