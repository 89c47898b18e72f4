"""The stored form of a span. Old rows are read for ever, so fields may be added, never changed.

Every span has `schema`, `trace_id`, `span_id` and `start`. Schema `otel` adds `parent_id`, `name`,
`end`, `status`, `attributes`, `events`, `resource`, `scope` and `other`, which holds the rest.
The schemas `langfuse.*` and `langsmith.run` add `row`, as it was exported. Schema `otel.log` is a
log record that holds a span's messages. It adds `name`, `observed`, `rank`, `body`, `attributes`
and `resource`.
"""

import base64
import re
from collections.abc import Callable, Iterable

import msgspec

from quality_pipeline.digests import digest
from quality_pipeline.errors import RecordError
from quality_pipeline.formats.records.record import CheckedRecord, LogFormat
from quality_pipeline.formats.traces.clock import nanoseconds
from quality_pipeline.formats.traces.dialogue import said_in
from quality_pipeline.formats.traces.echoes import EchoError, without_echoes
from quality_pipeline.formats.traces.log_records import LOG_SCHEMA, NO_SPAN, with_log_records
from quality_pipeline.formats.traces.span import Span, read_span
from quality_pipeline.records import Json
from quality_pipeline.text.values import as_list, as_name, without_surrogates

_HEX = re.compile(r"(?:0x)?([0-9a-f]+)", re.IGNORECASE)
_BASE64 = re.compile(r"[\w+/-]{22}==|[\w+/-]{11}=", re.ASCII)


def span_format(
    name: str, recognises: Callable[[Json], bool], spans: Callable[[Json], Iterable[Json]]
) -> LogFormat:
    def records(value: Json) -> list[CheckedRecord]:
        try:
            kept = [*map(without_echoes, spans(value))]
            found = [_record(fields, name) for fields in kept if fields]
        except RecursionError:
            raise RecordError("a span is nested too deeply") from None
        if kept and not found:
            raise EchoError
        if found and not any(record.record_id for record in found):
            raise RecordError(f"this looks like {name}, but nothing in it has a trace id")
        return found

    return LogFormat(name, recognises, records)


def score_span(trace_id: str | None, score_id: str | None, start: object, score: Json) -> Json:
    """A score on a trace, with a `name`, a `value` and maybe a `comment`, as a part of it."""
    ids = {"trace_id": trace_id, "span_id": f"score:{score_id}", "start": start}
    return {"schema": "otel", **ids, "attributes": {"span_kind": "score", "score": score}}


def hex_id(logged: object, digits: int = 16) -> str | None:
    """One spelling for every exporter. Jaeger drops leading zeros, and all zeros means none."""
    text = as_name(logged)
    if text is None:
        return None
    if found := _HEX.fullmatch(text):
        text = found[1].lower().zfill(digits)
    elif _BASE64.fullmatch(text):
        text = base64.urlsafe_b64decode(text).hex()
    return text if text.strip("0") else None


def objects(value: object) -> list[Json]:
    return [item for item in as_list(value) if isinstance(item, dict)]


def _record(fields: Json, format_name: str) -> CheckedRecord:
    """A span without a trace id is stored too, though it is part of no turn."""
    try:
        msgspec.json.encode(fields)
    except UnicodeEncodeError:
        fields = without_surrogates(fields)
    is_log = fields["schema"] == LOG_SCHEMA
    fields["span_id"] = fields["span_id"] or (NO_SPAN if is_log else digest(fields))
    span = read_span(*with_log_records([fields]))
    return CheckedRecord(
        kind="span",
        fields=fields,
        record_id=fields["trace_id"],
        app=span.service,
        time=nanoseconds(fields["start"]),
        format=format_name,
        part_id=f"log:{digest(fields)}" if is_log else span.id,
        makes_turn=_makes_turn(fields, span),
    )


def makes_turn(fields: Json) -> bool:
    """Whether a stored span or log record is enough to make its trace a turn."""
    return _makes_turn(fields, read_span(*with_log_records([fields])))


def _makes_turn(fields: Json, span: Span) -> bool:
    if not fields["trace_id"]:
        return False
    if fields["schema"] == LOG_SCHEMA:
        return any(said.text for said in span.request + span.reply)
    if span.kind in ("trace", "step"):
        return bool(said_in(span.input, "user"))
    return span.kind in ("model", "agent", "retriever", "reranker")
