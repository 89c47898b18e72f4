"""Every slice of the traffic in a day's 24-hour windows, beside its baseline."""

from collections.abc import Iterator, Sequence
from datetime import UTC, date, datetime, time, timedelta
from itertools import compress
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from quality_pipeline.config.rules import ShiftSettings
from quality_pipeline.metric_names import RATES
from quality_pipeline.monitor.figures.period import Period
from quality_pipeline.monitor.firings import Firing, Scope, overlap
from quality_pipeline.scoring.scorer import Metric

DIMENSIONS = ("app", "surface", "model", "prompt_version", "tag", "source")  # that a log gives
SLICE_KEYS = (*DIMENSIONS, "topic")
JUDGED = ("faithfulness", "answer_relevancy", "context_precision")

Numbers = NDArray[np.float64]
_ONE_DAY = timedelta(1)


class SliceWindows(NamedTuple):
    """The arrays are by slice, window and metric, and end in a count, a sum and squares."""

    scopes: list[Scope]
    ends: list[datetime]
    metrics: Sequence[str]
    now: Numbers
    before: Numbers
    days: list[date]  # that may be baseline, from yesterday back
    is_used: NDArray[np.bool_]  # by slice and day
    judge_version: str | None
    own: Metric | None = None  # set if the windows are of one metric besides groundedness
    families: int = 1  # how many such sets of windows share the chance of a false firing

    def days_of(self, place: int) -> list[date]:
        """Those in a slice's baseline. Of yesterday, only the hours before a window count."""
        return [*compress(self.days, self.is_used[place])]


class _Hours:
    """Sums by hour, version and slice, as arrays in order of time."""

    def __init__(
        self, rows: pl.DataFrame, judged: Sequence[str], rates: Sequence[str] = ()
    ) -> None:
        self.metrics, self._judged = (*judged, *rates), len(judged)
        slices = rows.select(SLICE_KEYS).unique().sort(SLICE_KEYS).with_row_index("slice")
        keys = (
            rows.drop(self.metrics)
            .with_row_index("row")
            .join(slices, SLICE_KEYS, nulls_equal=True)
            .select("row", "hour", "slice", "judged_at", pl.col("judge_version").fill_null(""))
            .sort("hour", "slice", "judge_version")
        )
        self.scopes: list[Scope] = [
            {key: value for key, value in row.items() if value is not None}
            for row in slices.drop("slice").iter_rows(named=True)
        ]
        self.hour = keys["hour"].dt.epoch("s").to_numpy() // 3600
        self.slice = keys["slice"].to_numpy()
        self._judges: list[str] = keys["judge_version"].unique().sort().to_list()
        self._judge = keys["judge_version"].rank("dense").to_numpy() - 1
        self._judged_at = keys["judged_at"].dt.epoch("us").fill_null(0).to_numpy()
        sums = [rows[name].cast(pl.Array(pl.Float64, 3)).to_numpy() for name in self.metrics]
        self._sums: Numbers = np.stack(sums, axis=1)[keys["row"].to_numpy()]
        self._days: dict[tuple[date, str], tuple[NDArray[np.uint32], Numbers]] = {}

    def rows_of(self, first_hour: int, hours: int = 24) -> slice:
        return slice(*self.hour.searchsorted([first_hour, first_hour + hours]))

    def has_rows_on(self, day: date) -> bool:
        rows = self.rows_of(_first_hour(day))
        return bool(rows.stop > rows.start)

    def newest_judge(self, first_hour: int) -> str:
        rows = self.rows_of(first_hour)
        return self._judges[int(self._judge[rows][self._judged_at[rows].argmax()])]

    def added(self, rows: slice, groups: NDArray[np.intp], size: int, judge: str) -> Numbers:
        """By group and metric. No mean spans two judges, so another's scores count as absent."""
        values = self._sums[rows].copy()
        values[self._judge[rows] != self._judges.index(judge), : self._judged] = 0
        width = len(self.metrics) * 3
        cells = groups[:, None] * width + np.arange(width)
        total = np.bincount(cells.ravel(), values.ravel(), size * width)
        return total.reshape(size, len(self.metrics), 3).astype(np.float64, copy=False)

    def whole_day(self, day: date, slices: NDArray[np.uint32], judge: str) -> Numbers:
        """By slice and metric. Kept, since it is baseline to many days and to three rules."""
        if (day, judge) not in self._days:
            rows = self.rows_of(_first_hour(day))
            present, groups = np.unique(self.slice[rows], return_inverse=True)
            self._days[day, judge] = present, self.added(rows, groups, len(present), judge)
        present, sums = self._days[day, judge]
        total = np.zeros((len(slices), len(self.metrics), 3))
        _, wanted, found = np.intersect1d(slices, present, assume_unique=True, return_indices=True)
        total[wanted] = sums[found]
        return total


def slice_windows(
    period: Period, day: date, rule: str, metrics: Sequence[str]
) -> Iterator[SliceWindows]:
    """The windows that end in the day's hours with traffic, by the newest judge in each."""

    def read() -> _Hours:
        return _Hours(period.sums("slice_hours"), JUDGED, RATES)

    return _windows(period, period.once(_Hours, read), day, rule, metrics)


def metric_windows(period: Period, day: date, rule: str) -> Iterator[SliceWindows]:
    """The same for each of the other metrics, which have their own versions and baselines."""

    def read() -> dict[str, _Hours]:
        varied = (row["metric"] for row in period.queries.rows("rules/varied_metrics"))
        if not (names := [name for name in varied if name not in JUDGED]):
            return {}
        parts = period.sums("metric_hours", varied=names).partition_by("metric")
        return {part["metric"][0]: _Hours(part, ["value"]) for part in parts}

    found = period.once(metric_windows, read)
    today = {name: hours for name, hours in sorted(found.items()) if hours.has_rows_on(day)}
    for name, hours in today.items():
        for windows in _windows(period, hours, day, rule, ["value"], name):
            yield windows._replace(metrics=[name], own=period.metrics[name], families=len(today))


def _windows(
    period: Period,
    hours: _Hours,
    day: date,
    rule: str,
    metrics: Sequence[str],
    own_metric: str | None = None,
) -> Iterator[SliceWindows]:
    settings: ShiftSettings = getattr(period.settings, rule)
    start = _first_hour(day - _ONE_DAY)
    recent = hours.rows_of(start, 48)
    slices, places = np.unique(hours.slice[recent], return_inverse=True)
    scopes = [hours.scopes[number] for number in slices]
    earlier = [f for f in period.firings if (f.rule, f.scope.get("metric")) == (rule, own_metric)]
    days, is_clean = _clean_days(day, scopes, earlier, settings)
    ends = np.unique(hours.hour[hours.rows_of(start + 24)]) - start + 1
    judges = np.array([hours.newest_judge(start + end - 24) for end in ends])
    cells = places * 49 + hours.hour[recent] - start + 1
    columns = [*map(hours.metrics.index, metrics)]
    for judge in dict.fromkeys(judges.tolist()):
        own = ends[judges == judge]
        hourly = hours.added(recent, cells, len(slices) * 49, judge).take(columns, axis=1)
        running = hourly.reshape(len(slices), 49, len(metrics), 3).cumsum(axis=1)
        daily = np.stack([hours.whole_day(past, slices, judge)[:, columns] for past in days], 1)
        # days[0] is yesterday, of which only the hours before a window are baseline.
        is_used = is_clean & (daily[..., 0].sum(axis=2) > 0)
        is_used[:, 1:] &= is_used[:, 1:].cumsum(axis=1) <= settings.baseline_days
        whole_days = (daily * is_used[..., None, None])[:, 1:].sum(axis=1, keepdims=True)
        yield SliceWindows(
            scopes,
            [datetime.fromtimestamp((start + end) * 3600, UTC) for end in own.tolist()],
            metrics,
            now=running[:, own] - running[:, own - 24],
            before=whole_days + running[:, own - 24] * is_used[:, :1, None, None],
            days=days,
            is_used=is_used,
            judge_version=judge or None,
        )


def _clean_days(
    day: date, scopes: Sequence[Scope], earlier: Sequence[Firing], settings: ShiftSettings
) -> tuple[list[date], NDArray[np.bool_]]:
    """The days that may be baseline, newest first, and which of them each slice may use.

    A firing rules out the days of its window and hands its own baseline on, so that a baseline
    never absorbs a trouble, however long that lasts.
    """
    recent = {day - timedelta(back) for back in range(1, settings.baseline_days + 2)}
    firings = [firing for firing in earlier if firing.day in recent]
    days = sorted(recent.union(*(firing.baseline_days for firing in firings)), reverse=True)
    is_clean = np.ones((len(scopes), len(days)), dtype=bool)
    for firing in firings:
        spoilt = {firing.day, firing.day - _ONE_DAY}.difference(firing.baseline_days)
        is_touched = np.array([overlap(scope, firing.slice) for scope in scopes], dtype=bool)
        is_clean &= ~np.outer(is_touched, [past in spoilt for past in days])
    for app, first in settings.baseline_from.items():
        if first <= day:
            is_app = np.array([scope["app"] == app for scope in scopes], dtype=bool)
            is_clean &= ~np.outer(is_app, [past < first for past in days])
    return days, is_clean


def _first_hour(day: date) -> int:
    return int(datetime.combine(day, time(), UTC).timestamp()) // 3600
