"""The picture of volume against quality, and a topic's or source's days."""

import heapq
from collections.abc import Callable, Sequence
from typing import NamedTuple

from quality_pipeline.records import Json
from quality_pipeline.reports.browsing import Filters
from quality_pipeline.reports.charts import chart, series
from quality_pipeline.stats import plus_four
from quality_pipeline.web.links import filtered_link

MOST_MARKS = 300
USUAL = "usual"  # the kind of mark that nothing sets apart


class Mark(NamedTuple):
    label: str
    kind: str  # each has its own shape in static/charts.js
    url: str


def volume_chart(
    rows: Sequence[Json], count: str, noun: str, mark_of: Callable[[Json], Mark]
) -> Json:
    """A mark for each row, by its `count` and its bad rate. The rows come worst first."""
    rated = [row for row in rows if row[count]]
    worst, rest = rated[: MOST_MARKS // 3], rated[MOST_MARKS // 3 :]
    shown = worst + heapq.nlargest(MOST_MARKS - len(worst), rest, lambda row: row[count])
    points = [
        mark_of(row)._asdict()
        | {"x": row[count], "y": row["bad_rate"]}
        | {"low": row["bad_rate_low"], "high": row["bad_rate_high"]}
        for row in shown
    ]
    note = f"A mark for each {noun}. Those high and to the right do the most harm."
    if len(shown) < len(rated):
        note += f" These are the {len(shown)} worst and largest of {len(rated):,}."
    app_rate = shown[0]["app_rate"] if len({row["app"] for row in shown}) == 1 else None
    if app_rate is not None:
        note += f" The dotted line is the app's rate, {app_rate:.1%}."
    return {
        "title": "Volume against quality",
        "note": note,
        "counted": count,
        "points": points,
        "app_rate": app_rate,
    }


def day_charts(days: Sequence[Json], scope: Filters) -> list[Json]:
    """The turns of `scope` by day, and the share that is bad."""

    def on_day(cause: str | None) -> Callable[[Json], str]:
        return lambda row: filtered_link(
            "/turns", scope._replace(first=row["day"], last=row["day"], cause=cause)
        )

    rows = [_with_rate(row) for row in days if row["turns"]]
    bad = series("bad", rows, "bad_turns", on_day("any"))
    good = series("good", rows, "good", on_day("none"))
    rate = series("bad rate", rows, "rate", on_day("any"), count="turns")
    return [
        chart("Turns", "number", [bad, good], bars=True),
        chart("Bad rate", "rate", [rate], note="Of the turns. The band is the 95% interval."),
    ]


def _with_rate(day: Json) -> Json:
    turns, bad = day["turns"], day["bad_turns"]
    rate, low, high = plus_four(turns, bad, bad)[:3]
    return day | {"good": turns - bad, "rate": rate, "rate_low": low, "rate_high": high}
