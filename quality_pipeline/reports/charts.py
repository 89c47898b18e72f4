"""What a chart shows. The dashboard draws it with a script, and the report as SVG."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import timedelta
from typing import Literal, NamedTuple

from quality_pipeline.records import Json

Unit = Literal["score", "percent", "rate", "number", "usd", "duration"]


class Series(NamedTuple):
    name: str
    points: list[Json]  # x, y and url; with an interval also low, high and n


def series(
    name: str,
    rows: Iterable[Json],
    key: str,
    url: Callable[[Json], str],
    *,
    x: str = "day",
    count: str | None = None,
) -> Series:
    """A row with no value is a gap, never a zero, and so is a day with no row."""
    return Series(
        name,
        [
            {"x": f"{row[x]:%Y-%m-%d}" if x == "day" else f"{row[x]:%Y-%m-%d %H:%M:%S}"}
            | {"y": row.get(key), "url": url(row), "n": row.get(count) if count else None}
            | {end: row.get(f"{key}_{end}", row.get(end)) for end in ("low", "high")}
            for row in (_with_gaps(rows) if x == "day" else rows)
        ],
    )


def metric_series(days: Iterable[Json], metric: Json, url: Callable[[Json], str]) -> list[Series]:
    """A line for each version of the metric."""
    wanted = metric["name"], metric["level"]
    rows = [row for row in days if (row["metric"], row["level"]) == wanted and row["n"]]
    return [
        series(version, [row for row in rows if row["version"] == version], "mean", url, count="n")
        for version in dict.fromkeys(row["version"] for row in rows)
    ]


def chart(
    title: str,
    unit: Unit,
    lines: Sequence[Series],
    *,
    bars: bool = False,
    marks: Sequence[Json] = (),
    note: str = "",
) -> Json:
    drawn = [line._asdict() for line in lines if any(p["y"] is not None for p in line.points)]
    return {
        "title": title,
        "unit": unit,
        "series": drawn,
        "bars": bars,
        "marks": marks,
        "note": note,
    }


def _with_gaps(rows: Iterable[Json]) -> Iterator[Json]:
    """The rows in order of day, with a bare one wherever days are missing."""
    expected = None
    for row in sorted(rows, key=lambda row: row["day"]):
        if expected and expected < row["day"]:
            yield {"day": expected}
        expected = row["day"] + timedelta(1)
        yield row
