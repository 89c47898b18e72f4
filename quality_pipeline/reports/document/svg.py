"""Where the parts of a chart go. `templates/chart.html` writes them as SVG."""

import math
from collections.abc import Callable, Sequence
from datetime import date
from itertools import groupby

from quality_pipeline.records import Json
from quality_pipeline.reports.document.period import spelt_day
from quality_pipeline.reports.spelling import FILTERS

WIDTH, LEFT, RIGHT, TOP, BOTTOM = 380, 52, 372, 18, 132
STRIP = 16  # the height of the bars that show coverage

_MOST_DOTS, _MOST_MARKS, _LONGEST_MARK = 45, 12, 22
_LETTER = 6  # a generous width of one


def drawing(chart: Json) -> Json:
    """For a chart that also has `first`, `last`, `since` and each day's `answers`."""
    first, count = chart["first"], (chart["last"] - chart["first"]).days + 1
    slot = (RIGHT - LEFT) / count
    points = [p for line in chart["series"] for p in line["points"] if p["y"] is not None]
    ticks = _ticks(chart, points)

    def x(day: str) -> float:
        return float(round(LEFT + ((date.fromisoformat(day) - first).days + 0.5) * slot, 1))

    def y(value: float) -> float:
        share = (min(max(value, ticks[0]), ticks[-1]) - ticks[0]) / (ticks[-1] - ticks[0])
        return round(BOTTOM - share * (BOTTOM - TOP), 1)

    scored: dict[str, int] = {}
    for point in points if chart["unit"] == "score" else ():
        scored[point["x"]] = scored.get(point["x"], 0) + point["n"]
    shares = {day: min(n / max(chart["answers"].get(day, 0), 1), 1) for day, n in scored.items()}
    days = [date.fromordinal(first.toordinal() + n) for n in range(0, count, math.ceil(count / 5))]
    labels_y = BOTTOM + (STRIP + 20 if scored else 14)
    return {
        "height": labels_y + 4,
        "labels_y": labels_y,
        "bar": round(max(min(slot * 0.7, 24), 0.5), 1),
        "before": round(max((chart["since"] - first).days, 0) * slot, 1),
        "ticks": [(y(tick), _spelt(tick, chart["unit"])) for tick in ticks],
        "days": [(min(x(str(d)), WIDTH - 20), spelt_day(d, with_year=count > 365)) for d in days],
        "lines": [_line(line["points"], x, y, count <= _MOST_DOTS) for line in chart["series"]],
        "bars": [(x(point["x"]), y(point["y"])) for point in points] if chart["bars"] else [],
        "coverage": [(x(day), round(share * STRIP, 1)) for day, share in shares.items()],
        "marks": _marks([(x(mark["x"]), mark["label"]) for mark in chart["marks"]]),
    }


def _line(
    points: Sequence[Json], x: Callable[[str], float], y: Callable[[float], float], has_dots: bool
) -> Json:
    """A day without a value breaks the line. A day that stands alone has a dot and a whisker."""
    runs = [[*run] for has_value, run in groupby(points, lambda p: p["y"] is not None) if has_value]

    def path(run: Sequence[Json], key: str) -> str:
        return " ".join(f"{x(point['x'])},{y(point[key])}" for point in run)

    banded = [run for run in runs if all(point["low"] is not None for point in run)]
    return {
        "paths": [path(run, "y") for run in runs],
        "bands": [f"{path(run, 'low')} {path(run[::-1], 'high')}" for run in banded if run[1:]],
        "whiskers": [f"{path(run, 'low')} {path(run, 'high')}" for run in banded if not run[1:]],
        "dots": [(x(p["x"]), y(p["y"])) for run in runs if has_dots or not run[1:] for p in run],
    }


def _ticks(chart: Json, points: Sequence[Json]) -> list[float]:
    """Scores always have the whole scale, so that noise does not look like a fall."""
    if chart["unit"] == "score":
        return [0, 0.25, 0.5, 0.75, 1]
    highest = max(max(point["y"], point["high"] or 0) for point in points)
    least = {"percent": 0.04, "usd": 1e-5}.get(chart["unit"], 4)
    rough = max(highest, least) / 4
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(power * n for n in (1, 2, 5, 10) if power * n >= rough)
    return [step * n for n in range(max(math.ceil(highest / step - 1e-9), 1) + 1)]


def _spelt(tick: float, unit: str) -> str:
    if unit == "usd":
        whole, _, cents = f"{tick:,.6f}".rstrip("0").partition(".")
        return f"${whole}.{cents:0<2}" if cents else f"${whole}"
    return f"{tick / 1000:,g} s" if unit == "duration" else str(FILTERS[unit](tick))


def _marks(marks: Sequence[tuple[float, str]]) -> list[Json]:
    """A label is left out where it would run into the next one."""
    placed, free_until = [], float(WIDTH)
    for at, text in reversed(marks[-_MOST_MARKS:]):
        label = text if len(text) <= _LONGEST_MARK else f"{text[: _LONGEST_MARK - 1]}…"
        half = len(label) * _LETTER / 2
        middle = min(max(at, half), WIDTH - half)
        has_room = middle + half <= free_until
        placed.append({"x": at, "middle": middle, "label": label if has_room else ""})
        free_until = middle - half if has_room else free_until
    return placed
