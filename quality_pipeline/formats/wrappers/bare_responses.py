"""A provider's response by itself: an answer with no question.

It also lacks the contexts that were in the prompt.
"""

from quality_pipeline.formats.records.record import CheckedRecord, LogFormat
from quality_pipeline.formats.wrappers.calls import call_record
from quality_pipeline.records import Json

NAME = "provider responses"


def recognises(body: Json) -> bool:
    get = body.get
    if "choices" in body:
        is_whole = get("object") in ("chat.completion", "text_completion")
        return is_whole and isinstance(body["choices"], list)
    if "output" in body:
        if isinstance(body["output"], list):
            return get("object") == "response"
        return isinstance(body["output"], dict) and ("stopReason" in body or "citations" in body)
    if "stop_reason" in body:
        return get("type") == "message" and isinstance(get("content"), list)
    return "usageMetadata" in body and ("candidates" in body or "promptFeedback" in body)


def records(body: Json) -> list[CheckedRecord]:
    fields = {"id": body.get("id") or body.get("responseId"), "response": body}
    return [call_record(NAME, fields, {})]


FORMAT = LogFormat(NAME, recognises, records)
