"""Our own exported scores, when they come back in a team's traces. No reader stores them."""

import re

from quality_pipeline.errors import RecordError
from quality_pipeline.records import Json
from quality_pipeline.text.values import as_object, parse_json

# The id is the mark, since every export of a score has it, and not every one has its metadata.
ID_PREFIX = "quality-pipeline-"
ID_ATTRIBUTE = "quality_pipeline.score.id"
SCOPE = "quality_pipeline.scores"  # outlasts a collector that drops unknown attributes

_ID = re.compile(rf"{ID_PREFIX}[0-9a-f]{{32}}")
# Langfuse's own columns are in camel case, or one of these words.
_CAMEL_CASE = re.compile(r"[a-z]+[A-Z][A-Za-z]*")
_LANGFUSE_COLUMNS = frozenset(
    {"id", "name", "timestamp", "environment", "tags", "bookmarked", "public", "release", "version"}
    | {"input", "output", "metadata", "latency", "level", "type", "model", "usage", "unit"}
    | {"scores", "observations", "corrections", "comments"}
)


class EchoError(RecordError):
    def __init__(self) -> None:
        super().__init__("it holds nothing but scores that quality-pipeline has exported")


def is_our_score_id(name: object) -> bool:
    return isinstance(name, str) and bool(_ID.fullmatch(name))


def is_our_scope(scope: object) -> bool:
    return as_object(scope).get("name") == SCOPE


def without_echoes(stored: Json) -> Json | None:
    """A span, log record or row as it was before we scored it. None if it is one of our scores."""
    if stored["schema"] == "langfuse.score":
        return None if is_our_score_id(stored["row"].get("id")) else stored
    if stored["schema"] in ("langfuse.trace", "langfuse.observation"):
        return stored | {"row": _without_score_columns(stored["row"])}
    if _is_marked(stored) or is_our_scope(stored.get("scope")):
        return None
    if any(map(_is_marked, events := stored.get("events") or ())):
        return stored | {"events": [event for event in events if not _is_marked(event)]}
    return stored


def _is_marked(holder: Json) -> bool:
    return ID_ATTRIBUTE in as_object(holder.get("attributes"))


def _without_score_columns(row: Json) -> Json:
    """A table that is exported from Langfuse's UI gains a column for each name of a score.

    It has a list of values and no ids. Nothing reads it, and it would make each row a revision.
    """
    if row.keys().isdisjoint(("projectId", "traceId", "userId")):  # blob exports have none
        return row
    return {name: cell for name, cell in row.items() if not _is_score_column(name, cell)}


def _is_score_column(name: str, cell: object) -> bool:
    if name in _LANGFUSE_COLUMNS:
        return False
    if cell is None or cell == "":
        return not _CAMEL_CASE.fullmatch(name)
    values = parse_json(cell) if isinstance(cell, str) else cell
    return isinstance(values, list) and bool(values) and {*map(type, values)} <= {int, float}
