"""Joins the log records in which an instrumentation sent a call's messages to that call's span."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from quality_pipeline.digests import canonical_json
from quality_pipeline.formats.traces.clock import nanoseconds
from quality_pipeline.formats.traces.content import CHOICE_EVENT, MESSAGE_EVENTS
from quality_pipeline.formats.traces.dialogue import said_in
from quality_pipeline.formats.traces.payloads import decoded
from quality_pipeline.records import Json
from quality_pipeline.text.values import as_name, as_object

LOG_SCHEMA = "otel.log"
NO_SPAN = "otel:no-span"
EVALUATION_NAME = "gen_ai.evaluation.name"

_AS_SCORE = {"openinference.span.kind": "score"}
_PER_MESSAGE = {*MESSAGE_EVENTS, CHOICE_EVENT}
_CONTENT_KEYS = (
    *("gen_ai.input.messages", "gen_ai.output.messages", "gen_ai.system_instructions"),
    *("gen_ai.prompt", "gen_ai.completion"),
)


def is_about_messages(record: Json) -> bool:
    """False for an application's own lines, and for a message whose content was not captured."""
    if EVALUATION_NAME in record["attributes"]:
        return True
    if record["name"] in _PER_MESSAGE:
        return bool(record["body"] or record["attributes"].keys() - {"gen_ai.system", "event.name"})
    return any(key in record["attributes"] or key in _body(record) for key in _CONTENT_KEYS)


def with_log_records(parts: Sequence[Json]) -> Iterator[Json]:
    """A trace's stored spans, each with its log records, which stand in for one that is missing."""
    logs: dict[str, list[Json]] = defaultdict(list)
    for record in sorted((part for part in parts if part["schema"] == LOG_SCHEMA), key=_order):
        if EVALUATION_NAME in record["attributes"]:  # about a span, but no part of it
            yield record | {"schema": "otel", "attributes": record["attributes"] | _AS_SCORE}
        else:
            logs[record["span_id"]].append(record)
    for part in parts:
        if part["schema"] == "otel" and part["span_id"] in logs:
            yield _joined(part, logs.pop(part["span_id"]))
        elif part["schema"] != LOG_SCHEMA:
            yield part
    for records in logs.values():
        # It has a parent, so that it is not taken for the root, which may still come.
        stand_in: Json = {"schema": "otel", "name": None, "parent_id": NO_SPAN, "attributes": {}}
        yield _joined(records[0] | stand_in | {"end": records[-1]["start"]}, records)


def _order(record: Json) -> tuple[int, int, int, bytes]:
    start, observed = nanoseconds(record["start"]), nanoseconds(record["observed"])
    return start or 0, observed or 0, record["rank"], canonical_json(record["body"])


def _joined(span: Json, records: list[Json]) -> Json:
    """Messages become the span's events, and all else its attributes. What it has itself wins."""
    attributes: Json = {"gen_ai.operation.name": "chat"}
    events = []
    for record in records:
        attributes |= record["attributes"]
        body = _body(record)
        if record["name"] not in _PER_MESSAGE:
            attributes |= body
            continue
        fields = record["attributes"] | body
        if record["name"] == CHOICE_EVENT and not said_in(fields, "assistant"):
            # Choices are logged without their content too, which must not pass for an empty reply.
            attributes.setdefault("gen_ai.response.finish_reason", body.get("finish_reason"))
            if "gen_ai.event.content" not in fields:
                continue
        events.append({"name": record["name"], "attributes": fields})
    own = span.get("events", [])
    known = {as_name(event.get("name")) for event in own}
    events = own + [event for event in events if event["name"] not in known]
    return span | {"attributes": attributes | span["attributes"], "events": events}


def _body(record: Json) -> Json:
    body = decoded(record["body"])
    if isinstance(body, str):
        return {"content": body} if record["name"] in _PER_MESSAGE else {}
    fields = as_object(body)
    inner = as_object(fields.get("content"))  # Google's instrumentations nest the whole message
    return fields | inner | {"content": None} if "parts" in inner else fields
