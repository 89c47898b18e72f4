"""The documents that a trace's retrieval steps logged."""

import re
from typing import Any

from quality_pipeline.formats.documents import (
    LIST_KEYS,
    TEXT_KEYS,
    WRAPPER_KEYS,
    read_contexts,
)
from quality_pipeline.formats.retrieval import merged
from quality_pipeline.formats.traces.attributes import indexed
from quality_pipeline.formats.traces.messages import MAX_DEPTH
from quality_pipeline.formats.traces.payloads import decoded, is_unreadable
from quality_pipeline.formats.traces.span import Span
from quality_pipeline.formats.traces.tree import Tree
from quality_pipeline.records import Context, Json, ToolCall, without_nulls
from quality_pipeline.text.values import as_json_text, as_object, content_text, first_present

_HOLDERS = (*LIST_KEYS, "context", "source_documents", "source_nodes", "nodes", "sources")
_ENVELOPES = ("output", "outputs", "result", "data", "content")
_HIT = "db.query.result"
_RETRIEVAL_NAME = re.compile(r"retriev|search|rerank|vector|context|documents|docs|chunks", re.I)


def retrieved(tree: Tree) -> dict[Span, list[Context]]:
    """By step. What a reranker kept replaces what was retrieved before it."""
    found = _listed(tree.of_kind("retriever", "reranker"))
    if not found:
        # Without a type, a step is known by its name, and by having no model call inside.
        wrappers = tree.above(tree.of_kind("model", "tool"))
        steps = [s for s in tree.of_kind("step") if s not in wrappers and tree.parents[s]]
        found = _listed([span for span in steps if _RETRIEVAL_NAME.search(span.name)])
    inner = tree.below(found)
    found = {span: documents for span, documents in found.items() if span not in inner}
    reranked = max((span.start for span in found if span.kind == "reranker"), default=0)
    return {s: found[s] for s in found if s.kind == "reranker" or s.start >= reranked}


def joined(found: dict[Span, list[Context]]) -> list[Context] | None:
    """A step's own duplicates stay; those of a later step do not."""
    steps = iter(found.values())
    first = next(steps, None)
    later = {context.text: context for documents in steps for context in documents}
    return merged(first, list(later.values()) or None)


def returned_sources(spans: list[Span]) -> list[Context] | None:
    """Documents that a chain returns beside its answer."""
    for span in spans:
        listed = first_present(as_object(decoded(span.output)), _HOLDERS[:-1])
        if isinstance(listed, list) and (documents := _documents(listed)) is not None:
            return documents
    return None


def vector_store_results(tree: Tree) -> list[Context] | None:
    """OpenLLMetry logs each hit of a vector store as an event."""
    hits = [
        {key.removeprefix(f"{_HIT}."): value for key, value in event["attributes"].items()}
        for span in tree.spans
        for event in span.events
        if event.get("name") == _HIT
    ]
    listed = [
        hit | {"text": hit.pop("document", None), "metadata": decoded(hit.get("metadata"))}
        for hit in hits
    ]
    return _documents(listed) or None


def with_documents_listed(call: ToolCall) -> ToolCall:
    """A result that holds documents in a framework's shape, as the plain list that we read."""
    value = decoded(call.result)
    listed = value.get("content") if isinstance(value, dict) else value
    if not isinstance(listed, list) or not listed or not all(map(as_object, listed)):
        return call
    items = [*map(_document, listed)]
    return call._replace(result=as_json_text(items)) if all(items) else call


def _listed(spans: list[Span]) -> dict[Span, list[Context]]:
    found = {span: _documents_of(span) for span in spans if not span.error}
    return {span: documents for span, documents in found.items() if documents is not None}


def _documents_of(span: Span) -> list[Context] | None:
    for prefix in ("reranker.output_documents", "retrieval.documents"):
        if items := indexed(span.attributes, prefix):
            return _documents([*map(_openinference_document, items)])
    value = decoded(span.attributes.get("gen_ai.retrieval.documents", span.output))
    for _ in range(MAX_DEPTH):
        if not isinstance(value, dict):
            break
        value = decoded(first_present(value, (*_HOLDERS, *_ENVELOPES)))
    if isinstance(value, str) and span.kind == "retriever":
        value = [value]
    return _documents(value) if isinstance(value, list) else None


def _openinference_document(item: Json) -> Json:
    fields = {key: item.get(f"document.{key}") for key in ("content", "id", "score")}
    return fields | {"metadata": as_object(decoded(item.get("document.metadata")))}


def _documents(items: list[Any]) -> list[Context] | None:
    """None for a list of ids and scores alone: its text was not logged."""
    documents = [document for document in map(_document, items) if document]
    return read_contexts(documents) if documents or not items else None


def _document(item: Any) -> Any:
    parsed = decoded(item)
    if isinstance(parsed, str):
        return None if is_unreadable(parsed) else item
    if not isinstance(parsed, dict):
        return parsed if isinstance(parsed, list) else None
    fields = as_object(parsed.get("kwargs")) if "lc" in parsed else parsed
    if source := as_object(fields.get("source")):  # a document block, as Anthropic spells it
        held = content_text(first_present(source, ("content", "data")))
        if held and source.get("type") != "base64":
            return {key: value for key, value in fields.items() if key != "source"} | {"text": held}
    holders = (fields, *(as_object(fields.get(key)) for key in (*WRAPPER_KEYS, "metadata")))
    text = next(filter(None, (first_present(holder, TEXT_KEYS) for holder in holders)), None)
    if text is None or text == "__REDACTED__":
        return None
    return without_nulls(fields)
