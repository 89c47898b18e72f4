"""LiteLLM: its StandardLoggingPayload, and rows of its spend logs in Postgres or ClickHouse.

The spend logs hold the text only with `store_prompts_in_spend_logs: true`. Cost, latency, user,
session, tags and errors are read. Keys, headers and addresses in the metadata are dropped.
"""

import re
from datetime import datetime
from typing import Any

from quality_pipeline.formats.records.record import CheckedRecord, LogFormat
from quality_pipeline.formats.wrappers.calls import (
    call_record,
    other_fields,
    unpacked,
    unpacked_object,
)
from quality_pipeline.records import Json
from quality_pipeline.text.values import (
    as_amount,
    as_count,
    as_name,
    as_object,
    first_present,
)

NAME = "LiteLLM logs"

_GENERATION = re.compile(r"completion|^a?responses$|messages$|generate_content|pass_?through|^$")
_REDACTED = "redacted-by-litellm"
_NOT_STORED = (
    "LiteLLM did not store the response: set store_prompts_in_spend_logs, and leave "
    "turn_off_message_logging off"
)
# The rest of a proxied request is the proxy's own bookkeeping, credentials included.
_REQUEST_KEYS = ("messages", "system", "prompt", "input", "instructions", "contents")
_USED = frozenset(
    {
        *("id", "request_id", "startTime", "start_time", "messages", "response", "metadata"),
        *("proxy_server_request", "prompt_tokens", "completion_tokens", "response_cost", "spend"),
        *("request_tags", "session_id", "trace_id", "end_user", "error_str", "model"),
        "model_map_information",  # LiteLLM's price sheet, the same on every row
    }
)


def recognises(row: Json) -> bool:
    return "call_type" in row and ("response_cost" in row or "spend" in row)


def records(row: Json) -> list[CheckedRecord]:
    get = row.get
    metadata = unpacked_object(get("metadata"))
    details = unpacked_object(get("error_information") or metadata.get("error_information"))
    error = as_name(get("error_str")) or as_name(details.get("error_message"))
    if get("status") == "failure":
        error = error or as_name(details.get("error_class")) or "LiteLLM logged a failure"
    elif get("status") == "success":
        error = None
    response = _response(unpacked(get("response")), error)
    start = first_present(row, ("startTime", "start_time"))
    user = get("end_user") or get("user") or metadata.get("user_api_key_user_id")
    fields = {
        "id": get("request_id") or get("id"),
        "time": start,
        "request": _request(row, response),
        "response": response,
        "status": as_count(details.get("error_code")) if error else None,
        "model": as_object(response).get("model") or get("model"),
        "input_tokens": get("prompt_tokens"),
        "output_tokens": get("completion_tokens"),
        "cost_usd": _cost(row, has_failed=bool(error)),
        "latency_ms": _latency_ms(start, first_present(row, ("endTime", "end_time"))),
        "user_id": user,
        "session_id": get("session_id") or metadata.get("session_id"),
        "trace_id": get("trace_id"),
        "tags": unpacked(get("request_tags")),
        "missing_body": None if response else _NOT_STORED,
    }
    others = {key: unpacked(value) for key, value in other_fields(row, _USED).items()}
    record = call_record(NAME, fields, metadata | others)
    is_generation = _GENERATION.search(as_name(get("call_type")) or "")
    return [record._replace(makes_turn=bool(is_generation))]


def _request(row: Json, response: Any) -> Json | None:
    proxied = unpacked_object(row.get("proxy_server_request"))
    proxied = unpacked_object(proxied.get("body")) or proxied
    request = {key: proxied[key] for key in _REQUEST_KEYS if proxied.get(key)}
    if not request and (messages := unpacked(row.get("messages"))):
        if isinstance(messages, dict) and "messages" in messages:
            messages = messages["messages"]
        request = {"input" if "output" in as_object(response) else "messages": messages}
    return request if request and not _is_redacted(request) else None


def _response(logged: Any, error: str | None) -> Any:
    if error:
        # Text that a failed call logs as its output is the error again.
        return as_object(logged) | {"error": {"message": error}}
    if not logged or _is_redacted(logged):
        return None
    if isinstance(logged, str) and not logged.lstrip().startswith(("{", "data:", "event:")):
        message = {"role": "assistant", "content": logged}
        return {"choices": [{"message": message, "finish_reason": "stop"}]}
    return logged


def _is_redacted(body: Any) -> bool:
    if isinstance(body, list):
        return bool(body) and _is_redacted(body[-1])
    if isinstance(body, dict):
        keys = ("choices", "output", "messages", "input", "message", "content", "text")
        return _is_redacted(first_present(body, keys))
    return bool(body == _REDACTED)


def _cost(row: Json, *, has_failed: bool) -> float | None:
    cost = as_amount(first_present(row, ("response_cost", "spend")))
    was_free = has_failed or str(row.get("cache_hit")).lower() in ("true", "t", "1")
    # LiteLLM also writes 0 for a model whose price it does not know.
    return cost if cost or was_free else None


def _latency_ms(start: object, end: object) -> float | None:
    """From the two ends, since a stream's `response_time` is the time to its first token."""
    first, last = as_amount(start), as_amount(end)
    if first is not None and last is not None:
        is_in_seconds = first < 10**11
        return as_amount(round((last - first) * (1000 if is_in_seconds else 1), 3))
    try:
        elapsed = datetime.fromisoformat(str(end)) - datetime.fromisoformat(str(start))
    except (ValueError, TypeError):
        return None
    return as_amount(round(elapsed.total_seconds() * 1000, 3))


FORMAT = LogFormat(NAME, recognises, records)
