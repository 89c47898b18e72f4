"""What a search gave, as a ranking of document ids."""

from collections.abc import Iterable, Iterator, Mapping, MappingView, Sequence
from numbers import Integral
from typing import Any
from uuid import UUID

from quality_pipeline.errors import TargetError

_LIST_KEYS = (
    *("results", "hits.hits", "hits", "matches", "documents", "items", "data"),
    *("result.points", "result", "points", "value"),
)
_ID_KEYS = ("id", "_id", "doc_id", "document_id", "source", "name", "metadata.source")


def ranking_of(reply: Any, results: str | None, id_field: str | None) -> list[str]:
    """A document that comes again, as its later chunks do, keeps its first place."""
    hits = _hits(reply, results)
    return [*dict.fromkeys(_document(hit, id_field) for hit in hits)]


def _hits(reply: Any, results: str | None) -> Iterable[Any]:
    if isinstance(reply, Mapping) and reply.get("error"):  # its empty list is not a ranking
        raise TargetError("the reply reports an error")
    places = [_at(reply, results)] if results else [reply, *(_at(reply, k) for k in _LIST_KEYS)]
    hits: Iterable[Any] | None = next(filter(_is_ordered, places), None)
    if hits is not None:
        return hits
    came = type(reply).__name__
    if isinstance(reply, Mapping):
        came = f"the keys {', '.join(map(str, reply))[:200]}"
    where = f" at {results}" if results else "; say where it is with results"
    raise TargetError(f"the reply ({came}) has no ordered list of results{where}")


def _is_ordered(value: Any) -> bool:
    """Being iterable is not enough: a data frame or a model would give its field names."""
    is_listed = isinstance(value, Sequence | Iterator | MappingView) or hasattr(value, "tolist")
    return is_listed and not isinstance(value, str | bytes)


def _document(hit: Any, id_field: str | None) -> str:
    if isinstance(hit, tuple | list) and hit and not hasattr(hit, id_field or "id"):
        hit = hit[0]  # a document and its score
    found = [hit, *(_at(hit, key) for key in ([id_field] if id_field else _ID_KEYS))]
    for value in found:
        if isinstance(value, str | Integral | UUID) and not isinstance(value, bool):
            return str(value)
    wanted = id_field or "id; say which field holds it with id_field"
    raise TargetError(f"a result has no {wanted}")


def _at(value: Any, path: str) -> Any:
    for step in path.split("."):
        if isinstance(value, Mapping):
            value = value.get(step)
        elif isinstance(value, list) and step.isdecimal():
            value = value[int(step)] if int(step) < len(value) else None
        else:
            value = getattr(value, step, None)
    return value
