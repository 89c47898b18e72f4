"""Tool calls and their results, as a chat service announces them."""

from typing import Any

from quality_pipeline.formats.tools import ToolLog
from quality_pipeline.records import Json
from quality_pipeline.text.values import (
    as_json_text,
    as_name,
    as_object,
    content_text,
    first_present,
)

_ID_KEYS = ("toolCallId", "tool_call_id", "tool_use_id", "call_id", "id")
_NAME_KEYS = ("toolName", "toolCallName", "tool_name", "name", "tool")
_RESULT_KEYS = ("result", "output", "content", "response", "data")


class ToolEvents:
    def __init__(self, log: ToolLog) -> None:
        self._log = log
        self._open: dict[str | None, Json] = {}  # calls whose arguments still come in pieces

    def add_call(self, call: Any) -> None:
        if isinstance(call, dict):
            call = call | {"id": _id(call), "name": _name(call)}
        self._log.add_calls([call])

    def add_fragment(self, event: Json) -> None:
        call = self._open.setdefault(_id(event), event | {"arguments": ""})
        call["arguments"] += content_text(event.get("delta"))

    def add_result(self, value: Any) -> None:
        self.flush()
        event = value if isinstance(value, dict) else {"result": value}
        if event.get("preliminary"):
            return
        error = first_present(event, ("errorText", "error"))
        has_result = not event.keys().isdisjoint(_RESULT_KEYS)
        result = first_present(event, _RESULT_KEYS) if has_result else event
        said = as_json_text(error if error and error is not True else result)
        failed = bool(error or event.get("is_error") or event.get("isError"))
        self._log.add_result(_id(event), _name(event), said, failed=failed)

    def flush(self) -> None:
        for call in self._open.values():
            self.add_call(call)
        self._open.clear()


def _id(event: Json) -> str | None:
    return as_name(first_present(event, _ID_KEYS))


def _name(event: Json) -> str | None:
    return as_name(first_present(as_object(event.get("function")) or event, _NAME_KEYS))
