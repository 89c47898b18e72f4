"""Puts a reply's events together as one turn record, over all of an agent's model calls."""

from typing import Any

from quality_pipeline.errors import TargetError
from quality_pipeline.evals.targets.events import CUT_OFF, Event
from quality_pipeline.evals.targets.reply_paths import ReplyPaths, value_at
from quality_pipeline.evals.targets.tool_events import ToolEvents
from quality_pipeline.formats.bodies.sse import DONE, EventStream
from quality_pipeline.formats.model_call import ModelCall
from quality_pipeline.formats.providers import DIALECTS
from quality_pipeline.formats.providers.conversation import Conversation
from quality_pipeline.formats.providers.envelopes import error_in
from quality_pipeline.formats.providers.reply import Dialect
from quality_pipeline.formats.providers.tokens import bedrock_tokens, openai_tokens
from quality_pipeline.formats.replies import describe_provider_error
from quality_pipeline.records import Json, Usage
from quality_pipeline.text.values import (
    as_json_text,
    as_list,
    as_object,
    content_text,
    first_present,
)

_PIECE_KEYS = ("delta", "textDelta", "token", "text", "content", "chunk", "answer", "data")
_CONTEXT_KEYS = ("contexts", "sources", "documents", "retrieved_contexts")
_LABELS = ("model", "prompt_version", "decision", "cost_usd", "input_tokens", "output_tokens")
_END_HINT = " (if it was whole, set reply.end to its last event's name, or to close)"


def dialect_of(data: Any) -> Dialect | None:
    if not isinstance(data, dict) or "answer" in data:
        return None
    return next((dialect for dialect in DIALECTS if dialect.recognises(data)), None)


class Assembly:
    def __init__(self, paths: ReplyPaths) -> None:
        self.fields: Json = {}
        self.conversation = Conversation()
        self.calls: list[ModelCall] = []  # those that came in a provider's own dialect
        self._usage: Json = {}
        self._places, self._end = paths.places(), paths.end
        self._tools = ToolEvents(self.conversation.tools)
        self._paragraphs: list[list[str]] = [[]]
        self._words: list[str] = []  # events of bare text, which beside real pieces are noise
        self._whole_answer: str | None = None
        self._dialect: Dialect | None = None
        self._chunks: list[Json] = []
        self._has_ended = paths.end == "close"

    def read_stream(self, events: list[Event]) -> None:
        """Raises TargetError if it reports an error or does not reach its end."""
        for event in events:
            self._add(event)
        self._close_call(saw_done=self._has_ended)
        self._tools.flush()
        if self.calls and not self._end:
            self._has_ended |= not self.calls[-1].asks_for_tools or len(events) == 1
        if not self._has_ended:
            hint = "" if self.calls or self._end else _END_HINT
            raise TargetError(CUT_OFF + hint)
        if self.calls and self.calls[-1].failure == "incomplete_answer":
            raise TargetError(CUT_OFF)

    def read_whole(self, body: Any) -> None:
        if dialect_of(body) and "answer" not in self._places:
            self._has_ended = True
            self.read_stream([Event("", body)])
        else:
            self._add_details(as_object(body))
            self._add_mapped(Event("", body))

    def answer(self) -> str | None:
        """All that the user was shown. None if no part of the reply was an answer."""
        if self._whole_answer is not None:
            return self._whole_answer
        if not any(self._paragraphs):
            return "".join(self._words).strip() if self._words else None
        return "\n\n".join(filter(None, ("".join(pieces).strip() for pieces in self._paragraphs)))

    def usage(self) -> list[Usage]:
        """A service's own total is preferred to the sum of its calls."""
        tokens = openai_tokens(self._usage).billed(None) or bedrock_tokens(self._usage).billed(None)
        return [tokens] if tokens else [call.usage for call in self.calls if call.usage]

    def _add(self, event: Event) -> None:
        data, meaning = as_object(event.data), event.meaning
        is_end = self._end in (event.name, event.data) or (meaning == "end" and not self._end)
        self._has_ended |= is_end
        if self._add_mapped(event) or event.data == DONE or meaning in self._places:
            return
        is_about_tool = "tool" in event.name.lower() or (meaning or "").startswith("tool")
        if meaning == "error" or (data.get("error") and not is_about_tool):
            said = error_in(data) or event.data
            self._take("error", data.get("errorText") or said or event.name)
        dialect = dialect_of(data)
        if meaning and not (dialect and "toolCallId" not in data and self._dialect):
            self._add_typed(event, meaning)
        elif "answer" not in self._places and (dialect or (self._dialect and data)):
            self._add_chunk(data, dialect)
        elif not event.name and not is_end and isinstance(event.data, str):
            self._words += [] if "answer" in self._places else [event.data]
        elif not event.name and not is_end:
            self._add_piece(event.data)
            self._has_ended |= data.get("done") is True or data.get("finished") is True
        if meaning in (None, "end", "usage", "text") and (meaning or not event.name):
            self._add_details(data, is_chunk=bool(dialect))

    def _add_mapped(self, event: Event) -> bool:
        """True if the paths name this event, which then has no other meaning."""
        for part, place in self._places.items():
            if place.event in (None, event.name or "message") and event.data != DONE:
                is_other = (
                    part == "answer" and not place.event and event.meaning not in (None, "text")
                )
                if not is_other and (value := value_at(event.data, place.path)) is not None:
                    self._take(part, value)
        return any(place.event == event.name for place in self._places.values())

    def _add_typed(self, event: Event, meaning: str) -> None:
        data = as_object(event.data)
        inner = first_present(data, (meaning, event.name, "data", "messageMetadata"))
        payload = inner if isinstance(inner, dict | list) else event.data
        if meaning == "text":
            self._add_piece(event.data)
        elif meaning == "new_text":
            self._paragraphs.append([])
        elif meaning in ("tool_start", "tool_arguments"):
            self._tools.add_fragment(data)
        elif meaning in ("usage", "end"):
            self._add_details(as_object(payload))
            if meaning == "usage" and "usage" not in as_object(payload):
                self._take("usage", payload)
            whole = as_object(payload).get("answer")
            if isinstance(whole, str) and whole and "answer" not in self._places:
                self._whole_answer = whole
        else:
            listed = first_present(as_object(payload), _CONTEXT_KEYS)
            self._take(meaning, listed if meaning == "contexts" and listed is not None else payload)

    def _add_piece(self, data: Any) -> None:
        while isinstance(data, dict):
            data = first_present(data, _PIECE_KEYS)
        if isinstance(data, str) and "answer" not in self._places:
            self._take("answer", data)

    def _add_details(self, data: Json, *, is_chunk: bool = False) -> None:
        found = {"contexts": first_present(data, _CONTEXT_KEYS)}
        if not is_chunk:
            found |= {key: data.get(key) for key in (*_LABELS, "usage", "tool_calls")}
        for part, value in found.items():
            if value is not None and part not in self._places:
                self._take(part, value)

    def _take(self, part: str, value: Any) -> None:
        if part == "error":
            if value:
                said = describe_provider_error(None, value)
                raise TargetError(f"the target reported an error: {said}")
        elif part == "answer":
            self._paragraphs[-1].append(value if isinstance(value, str) else _answer_text(value))
        elif part == "contexts":
            known = self.fields.setdefault("contexts", [])
            known += [context for context in as_list(value) if context not in known]
        elif part == "usage":
            self._usage |= _snake_case_usage(as_object(value))
        elif part in ("tool_calls", "tool_results"):
            self._close_call()
            add = self._tools.add_call if part == "tool_calls" else self._tools.add_result
            for item in as_list(value):
                add(item)
        else:
            self.fields[part] = value

    def _add_chunk(self, chunk: Json, dialect: Dialect | None) -> None:
        choice = as_object(value_at(chunk, "choices.0"))
        delta = as_object(choice.get("delta"))
        block = as_object(chunk.get("content_block"))
        if delta.get("role") == "tool" or block.get("type") == "tool_result":
            self._take("tool_results", block or delta)
            return
        follows_stop = any(value_at(old, "choices.0.finish_reason") for old in self._chunks[-3:])
        starts_call = chunk.get("type") in ("message_start", "response.created")
        if starts_call or (follows_stop and (delta.get("content") or delta.get("tool_calls"))):
            self._close_call()
        self._dialect = self._dialect or dialect
        self._chunks.append(chunk)

    def _close_call(self, *, saw_done: bool = False) -> None:
        chunks, self._chunks = self._chunks, []
        if not self._dialect or not any(map(self._dialect.recognises, chunks)):
            return
        reply = self._dialect.read(EventStream(chunks, saw_done), self.conversation)
        call = reply.as_call(self.conversation, content_text(reply.model) or None)
        self._take("error", reply.error or call.provider_error)
        self.calls.append(call)
        self._paragraphs += [[call.answer or ""], []]


def _answer_text(value: Any) -> str:
    """A structured answer is kept as JSON, for the checks that read its fields."""
    return content_text(value) or as_json_text(value) or ""


def _snake_case_usage(usage: Json) -> Json:
    renamed = {"promptTokens": "prompt_tokens", "completionTokens": "completion_tokens"}
    return {renamed.get(key, key): count for key, count in usage.items()}
