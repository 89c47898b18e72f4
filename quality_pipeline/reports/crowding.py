"""Labels with too many values to list, as when a user's id is logged as the prompt version."""

from collections.abc import Sequence

from quality_pipeline.records import Json

MOST_VALUES = 100  # a label with more is taken to hold ids
LISTED_ROWS = 30

_LABELS = ("app", "surface", "model", "prompt_version")


def crowded_labels(rows: Sequence[Json]) -> dict[str, int]:
    """The labels that have too many values in these rows, and how many each has."""
    counts = {name: len({row.get(name) for row in rows} - {None}) for name in _LABELS}
    return {name: count for name, count in counts.items() if count > MOST_VALUES}


def crowding_hints(crowded: dict[str, int]) -> list[str]:
    return [
        f"`{name}` has {count:,} different values, so it may hold an id. Figures and rules need "
        "values that many turns share. Log an id as `user_id` or `session_id`, or in `metadata`."
        for name, count in crowded.items()
    ]


def largest(rows: Sequence[Json], by: str, size: int = LISTED_ROWS) -> list[Json]:
    """The rows with the most of `by`, in the order that they had."""
    places = sorted(range(len(rows)), key=lambda place: -rows[place][by])[:size]
    return [rows[place] for place in sorted(places)]
