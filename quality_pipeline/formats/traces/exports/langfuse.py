"""Langfuse's downloads, API responses and blob exports."""

from collections.abc import Iterator

from quality_pipeline.formats.traces.echoes import is_our_score_id
from quality_pipeline.formats.traces.exports.stored import objects, span_format
from quality_pipeline.formats.traces.langfuse_rows import TRACE_SPAN_ID
from quality_pipeline.records import Json
from quality_pipeline.text.values import as_name, as_object, first_present

_TRACE_IDS = ("traceId", "trace_id")
_STARTS = ("startTime", "start_time", "timestamp")
_OBSERVATION_TYPES = (
    *("GENERATION", "SPAN", "EVENT", "AGENT", "TOOL", "CHAIN"),
    *("RETRIEVER", "EVALUATOR", "EMBEDDING", "GUARDRAIL"),
)


def _row_type(row: Json) -> str | None:
    if isinstance(row.get("trace"), dict) and isinstance(row.get("observations"), list):
        return "download"
    if "id" not in row:
        return None
    if ("dataType" in row or "data_type" in row) and "source" in row and "name" in row:
        return "score"
    if "traceId" in row or "trace_id" in row:
        is_timed = "startTime" in row or "start_time" in row
        return "observation" if is_timed and row.get("type") in _OBSERVATION_TYPES else None
    # A team's own table may well have an id, a timestamp and a project.
    is_trace = "bookmarked" in row or "htmlPath" in row or "observations" in row
    is_trace = is_trace or ("public" in row and ("projectId" in row or "project_id" in row))
    return "trace" if is_trace and "timestamp" in row else None


def _rows(value: Json) -> list[Json]:
    if _row_type(value):
        return [value]
    if isinstance(value.get("data"), list):
        return [row for row in objects(value["data"]) if _row_type(row)]
    return []


def _recognises(value: Json) -> bool:
    is_empty_page = value.get("data") == [] and "totalItems" in as_object(value.get("meta"))
    return is_empty_page or bool(_rows(value))


def _spans(value: Json) -> Iterator[Json]:
    for row in _rows(value):
        row_type = _row_type(row)
        if row_type == "download":
            yield from _trace(row["trace"], row)
        elif row_type == "trace":
            yield from _trace(row, {})
        elif row_type == "observation":
            yield _stored("observation", row, None)
        # A session's score belongs to no one turn. One of ours goes on, to be known as such.
        elif first_present(row, _TRACE_IDS) or is_our_score_id(row["id"]):
            yield _stored("score", row, None)


def _trace(trace: Json, beside: Json) -> Iterator[Json]:
    trace_id = as_name(trace.get("id"))
    own = {key: value for key, value in trace.items() if key not in ("observations", "scores")}
    yield _stored("trace", own, trace_id)
    for row_type, key in (("observation", "observations"), ("score", "scores")):
        # A download lists observations twice, and only those beside the trace have content.
        rows = [*objects(trace.get(key)), *objects(beside.get(key))]
        for row in {as_name(row.get("id")) or id(row): row for row in rows}.values():
            yield _stored(row_type, row, trace_id)


def _stored(row_type: str, row: Json, trace_id: str | None) -> Json:
    row_id = as_name(row.get("id"))
    span_ids = {"trace": TRACE_SPAN_ID, "score": row_id and f"score:{row_id}"}
    return {
        "schema": f"langfuse.{row_type}",
        "trace_id": trace_id or as_name(first_present(row, _TRACE_IDS)),
        "span_id": span_ids.get(row_type, row_id),
        "start": first_present(row, _STARTS),
        "row": row,
    }


FORMAT = span_format("Langfuse exports", _recognises, _spans)
