"""Where in its trace a turn's answer was given, so that its scores can go back there."""

from collections.abc import Sequence

from quality_pipeline.formats.traces.attributes import dotted, first_name
from quality_pipeline.formats.traces.log_records import NO_SPAN
from quality_pipeline.formats.traces.span import Span
from quality_pipeline.formats.traces.tree import Tree
from quality_pipeline.records import Json, Turn
from quality_pipeline.text.values import as_name

_RESPONSE_IDS = ("gen_ai.response.id", "ai.response.id")
_ENVIRONMENTS = ("langfuse.environment", "deployment.environment.name", "deployment.environment")


def fill_origin(turn: Turn, parts: Sequence[Json], tree: Tree, answering: Span | None) -> None:
    """With no call that wrote the answer, the outermost span stands for it."""
    span = answering or next((span for span in tree.spans if span.kind != "trace"), None)
    if span:
        turn.span_id = None if span.id == NO_SPAN else span.id
        turn.response_id = first_name(span.attributes, _RESPONSE_IDS)
    rows = [p["row"] for p in parts if p["schema"] in ("langfuse.trace", "langfuse.observation")]
    if rows:
        environments = (as_name(row.get("environment")) for row in rows)
        sessions = {first_name(row, ("sessionId", "session_id")) for row in rows}
        # We also read a session from attributes of which Langfuse made none.
        turn.session_is_inferred = bool(turn.session_id) and turn.session_id not in sessions
    else:
        resource: Json = next((p["resource"] for p in parts if span and _is_of(p, span)), {})
        holders = (*(span.attributes for span in tree.spans), dotted(resource))
        environments = (first_name(holder, _ENVIRONMENTS) for holder in holders)
    turn.environment = next(filter(None, environments), None)


def _is_of(part: Json, span: Span) -> bool:
    return part["span_id"] == span.id and bool(part.get("resource"))
