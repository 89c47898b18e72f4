"""The input and output files of OpenAI's, Anthropic's, Gemini's and Bedrock's batch APIs.

Input, output and error files may come in any order, and are joined into one turn for each
`custom_id`. Without the input file, a turn has no question.
"""

from quality_pipeline.formats.records.record import CheckedRecord, LogFormat
from quality_pipeline.formats.wrappers.calls import (
    call_record,
    other_fields,
    unpacked,
    unpacked_object,
)
from quality_pipeline.records import Json
from quality_pipeline.text.values import as_name, as_object, first_present

NAME = "batch files"

_USED = frozenset(
    {"custom_id", "recordId", "key", "url", "body", "params", "request", "modelInput"}
    | {"response", "result", "modelOutput", "error"}
)
_OTHER_ENDPOINTS = ("/embeddings", "/moderations", "/images/", "/videos")


def recognises(line: Json) -> bool:
    if "custom_id" in line:
        if "params" in line or ("body" in line and "url" in line):
            return True
        if "result" in line:
            return "type" in unpacked_object(line["result"])
        reply = unpacked_object(line.get("response"))
        return "status_code" in reply or "body" in reply or bool(not reply and line.get("error"))
    if "modelInput" in line:
        return True
    return "key" in line and (
        "candidates" in unpacked_object(line.get("response"))
        or (len(line) == 2 and "contents" in unpacked_object(line.get("request")))
    )


def records(line: Json) -> list[CheckedRecord]:
    """A line's request and response are parts of one turn, which may be in different files."""
    line_id = as_name(first_present(line, ("custom_id", "recordId", "key")))
    request = unpacked(first_present(line, ("body", "params", "modelInput", "request")))
    parts = {"response": _outcome(line)}
    if request:
        parts["request"] = {"request": request, "url": line.get("url")}
    if not line_id:  # optional in Bedrock's input
        return [_part(line, None, None, parts.get("request", {}) | parts["response"])]
    given = {name: part for name, part in parts.items() if any(part.values())}
    return [_part(line, line_id, name, part) for name, part in (given or parts).items()]


def _outcome(line: Json) -> Json:
    error = unpacked(line.get("error"))
    if result := unpacked_object(line.get("result")):
        if result.get("type") == "succeeded":
            return {"response": result.get("message")}
        error = result.get("error") or f"the batch request was {result.get('type')}"
        error = as_object(error).get("error") or error
    if message := as_object(error).get("errorMessage"):
        error = {"message": message, "code": error.get("errorCode")}
    reply = unpacked_object(first_present(line, ("response", "modelOutput")))
    body = unpacked(reply.get("body")) if "custom_id" in line else reply
    return {
        "response": {"error": error} if error else body or None,
        "status": reply.get("status_code"),
    }


def _part(line: Json, line_id: str | None, part_id: str | None, fields: Json) -> CheckedRecord:
    others = other_fields(line, _USED)
    record = call_record(NAME, {"id": line_id} | fields, others)
    url, response = str(line.get("url")), as_object(fields.get("response"))
    is_other = any(path in url for path in _OTHER_ENDPOINTS) or not response.keys().isdisjoint(
        ("data", "results", "embedding")
    )
    return record._replace(part_id=part_id, makes_turn=not is_other)


FORMAT = LogFormat(NAME, recognises, records)
