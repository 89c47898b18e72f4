"""Contexts that were logged as JSON: in a record's `contexts`, or in a tool's result."""

from collections.abc import Callable
from itertools import repeat
from typing import Any, TypeVar

from quality_pipeline.formats.retrieval import holds_evidence
from quality_pipeline.records import Context, Json
from quality_pipeline.text.values import (
    as_json_text,
    as_name,
    as_number,
    as_object,
    as_text,
    content_text,
    parse_json,
)

T = TypeVar("T")

TEXT_KEYS = (
    "text",
    "content",
    "page_content",
    "pageContent",
    "passage",
    "chunk",
    "snippet",
    "body",
)
SOURCE_KEYS = (
    *("source", "url", "uri", "link", "file_name", "filename", "file_path"),
    *("doc_uri", "doc_id", "id"),
)
TITLE_KEYS = ("title", "name")
SCORE_KEYS = ("score", "_score", "relevance_score", "similarity", "relevance")
LIST_KEYS = ("documents", "results", "docs", "chunks", "passages", "matches", "hits", "contexts")
# What a search says about itself, beside its list of documents.
BOOKKEEPING_KEYS = frozenset({"query", "count", "total", "status", "success", "error", "took"})
# Where a scored hit keeps its document: LlamaIndex, Elasticsearch, Qdrant and others.
WRAPPER_KEYS = ("node", "document", "doc", "_source", "payload", "entity")
_CONTRACT_KEYS = frozenset({"text", "source", "title", "score"})


def read_contexts(items: list[Any]) -> list[Context]:
    """Blank passages are dropped. An object with no text field is its own text."""
    contexts: list[Context] = []
    for item in map(_flattened, items):
        if isinstance(item, list):
            contexts += read_contexts(item)
        elif item or item == 0:
            context = _document(item) if isinstance(item, dict) else Context(as_text(item) or "")
            if holds_evidence(context.text):
                contexts.append(context)
    return contexts


def documents_in(text: str, source: str | None = None) -> list[Context] | None:
    """The documents of a JSON search result, or None when the text is something else."""
    parsed = parse_json(text)
    rest: Json = {}
    if isinstance(parsed, dict):
        list_key = next((key for key in LIST_KEYS if isinstance(parsed.get(key), list)), None)
        rest = {
            k: v for k, v in parsed.items() if v and k != list_key and k not in BOOKKEEPING_KEYS
        }
        parsed = parsed[list_key] if list_key else None
    if not isinstance(parsed, list) or not all(map(_is_document, parsed)):
        return None
    documents = [
        document if document.source else document._replace(source=source)
        for document in read_contexts(parsed)
    ]
    if rest and documents:
        documents.append(Context(as_json_text(rest) or "", source))
    return documents


def _flattened(item: Any) -> Any:
    """A pair of document and score, or a hit that wraps its document, as one object."""
    if isinstance(item, list) and len(item) == 2:
        for document, score in (item, item[::-1]):
            if type(score) in (int, float, type(None)) and isinstance(document, (str, dict)):
                fields = document if isinstance(document, dict) else {"text": document}
                return fields if score is None else fields | {"score": score}
    if isinstance(item, dict) and not _has_text(item):
        for key in WRAPPER_KEYS:
            if _has_text(inner := as_object(item.get(key))):
                return inner | {k: v for k, v in item.items() if k != key and v is not None}
    return item


def _has_text(fields: Json) -> bool:
    return any(map(isinstance, map(fields.get, TEXT_KEYS), repeat(str)))


def _is_document(item: object) -> bool:
    item = _flattened(item)
    if isinstance(item, dict):
        return _has_text(item)
    return isinstance(item, str)


def _document(logged: Json) -> Context:
    if logged.keys() <= _CONTRACT_KEYS and isinstance(text := logged.get("text"), str):
        get = logged.get
        return Context(text, as_name(get("source")), as_name(get("title")), as_number(get("score")))
    rest = dict(logged)
    if isinstance(rest.get("metadata"), dict):
        rest = as_object(rest.pop("metadata")) | {k: v for k, v in rest.items() if v is not None}
    text = _take_text(logged, rest)
    source = _take(rest, SOURCE_KEYS, as_name)
    title = _take(rest, TITLE_KEYS, as_name)
    score = _take(rest, SCORE_KEYS, as_number)
    return Context(text, source, title, score, rest or None)


def _take_text(logged: Json, rest: Json) -> str:
    for keys in (logged, rest):
        for key in TEXT_KEYS:
            if (value := keys.get(key)) is not None:
                rest.pop(key, None)
                return content_text(value) or (as_json_text(value) if value else "") or ""
    if any(key in logged for key in TEXT_KEYS):
        return ""
    return as_json_text(logged) or ""


def _take(fields: Json, keys: tuple[str, ...], convert: Callable[[object], T | None]) -> T | None:
    for key in keys:
        if key in fields and (value := convert(fields[key])) is not None:
            del fields[key]
            return value
    return None
