"""Turn and event records, posted as JSON."""

import codecs
import io
from collections.abc import Iterator

from fastapi import APIRouter
from pydantic import BaseModel

from quality_pipeline.errors import RecordError, UsageError
from quality_pipeline.formats.containers.json_lines import Bookmark, read_json_lines
from quality_pipeline.formats.containers.json_values import items_of, json_entry
from quality_pipeline.ingest.batches import Rejection
from quality_pipeline.ingest.posted import keep_lines, line_for
from quality_pipeline.web.api.bodies import Body
from quality_pipeline.web.requests import CurrentProject

router = APIRouter(tags=["sending"])

_RECORD = {"type": "object", "examples": [{"id": "t1", "question": "Open?", "answer": "Yes."}]}
_CONTENT = {
    "application/json": {"schema": {"anyOf": [_RECORD, {"type": "array", "items": _RECORD}]}},
    "application/x-ndjson": {"schema": {"type": "string"}},
}


class Accepted(BaseModel):
    accepted: int


@router.post("/api/events", openapi_extra={"requestBody": {"required": True, "content": _CONTENT}})
def add_events(project: CurrentProject, body: Body) -> Accepted:
    """Takes one event, an array of them, or JSON Lines.

    All are on disk before the answer. If one cannot be used, none is stored, and the 400 names it.
    """
    lines = []
    for number, value in enumerate(_values(body), 1):
        if isinstance(line := line_for(value, project.settings), Rejection):
            raise UsageError(f"nothing was stored, because of record {number}: {line.reason}")
        lines.append(line)
    if not lines:
        raise UsageError("the body holds no records.")
    keep_lines(project, lines)
    return Accepted(accepted=len(lines))


def _values(body: bytes) -> Iterator[object]:
    body = body.removeprefix(codecs.BOM_UTF8).strip()
    whole = json_entry(1, body)
    if isinstance(whole.value, RecordError) and body.partition(b"\n")[0].rstrip().endswith(b"}"):
        entries = read_json_lines(io.BytesIO(body + b"\n"), Bookmark(), b"\n")
    else:
        entries = items_of(whole)
    return (entry.value for entry in entries if body)
