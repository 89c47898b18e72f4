"""The messages inside a span's input or output, however a framework wrapped them."""

import re
from typing import Any

from quality_pipeline.formats.traces.messages import MAX_DEPTH, Said, read_message, role_named
from quality_pipeline.formats.traces.payloads import decoded, is_unreadable
from quality_pipeline.records import Json
from quality_pipeline.text.reasoning import without_reasoning
from quality_pipeline.text.values import as_object, as_text, parse_json

# Keys without case or underscores, the most telling first.
_QUESTION_KEYS = (
    *("question", "userquestion", "userinput", "userquery", "usermessage", "usermsg", "newmessage"),
    *("query", "querystr", "strorquerybundle", "querybundle", "messages", "contents", "message"),
    *("input", "inputtext", "userprompt", "prompt", "prompts", "task", "inputs", "kwargs", "args"),
    *("text", "content", "parts", "request", "body", "payload", "data", "state", "startevent", "q"),
)
_ANSWER_KEYS = (
    *("answer", "finalanswer", "finaloutput", "finalresult", "finalresponse", "choices"),
    *("candidates", "generations", "output", "outputtext", "response", "reply", "replies"),
    *("result", "generation", "completion", "message", "chatmessage", "content", "messages"),
    *("text", "parts", "raw", "outputs", "returnvalues", "kwargs", "update", "data", "body"),
)
_ALTERNATIVES = ("choices", "candidates", "generations", "replies")
_SYSTEM_KEYS = ("system", "systemprompt", "systeminstruction", "instructions")
_SPEAKER = re.compile(r"^(system|user|assistant|tool|System|Human|AI): ", re.MULTILINE)
_FINAL_ANSWER = re.compile(r"^Final Answer:|^Answer:", re.MULTILINE)
_THOUGHTS = ("Thought:", "Final Answer:", "I now can give", "I now know the final answer")
_CREW_TASK = ("Current Task:", "\n\nThis is the expect")


def said_in(value: Any, role: str, depth: int = 0) -> list[Said]:
    """Bare text is spoken in the given role. Empty for an object that holds no dialogue."""
    if depth > MAX_DEPTH:
        return []
    parsed = decoded(value)
    if isinstance(parsed, str):
        return _transcript(parsed, role)
    if isinstance(parsed, dict):
        return _in_object(parsed, role, depth)
    if not isinstance(parsed, list):
        return [Said(role, text)] if (text := as_text(parsed)) else []
    if len(parsed) == 2 and isinstance(parsed[1], str) and (speaker := role_named(parsed[0])):
        return [Said(speaker, parsed[1])]
    found: list[Said] = []
    for item in parsed:
        is_text_part = "role" not in as_object(item) and "text" in as_object(item)
        said = said_in(item, role, depth + 1)
        if is_text_part and len(said) == 1 and found and found[-1].role == said[0].role:
            found[-1].text = f"{found[-1].text}\n{said[0].text}".strip()
        else:
            found += said
    return found


def _in_object(fields: Json, role: str, depth: int) -> list[Said]:
    if message := read_message(fields, role):
        return [message] if message.text or message.calls or message.results else []
    named = {key.replace("_", "").lower(): value for key, value in fields.items() if value}
    if "pagecontent" in named:
        return []
    for key in _ANSWER_KEYS if role == "assistant" else _QUESTION_KEYS:
        if (value := named.get(key)) is None:
            continue
        if isinstance(value, list) and key in _ALTERNATIVES:
            value = value[0]
        elif isinstance(value, list) and key == "args":  # ids and options come beside the question
            if said := max((said_in(item, role, depth + 1) for item in value), key=_length):
                return said
            continue
        if said := said_in(value, role, depth + 1):
            return _before_question(named, depth) + said if role == "user" else said
    if role == "user":  # a pipeline's input is keyed by component
        for inputs in map(as_object, fields.values()):
            if isinstance(text := inputs.get("question") or inputs.get("query"), str):
                return _transcript(text, role)
    return []


def _length(said: list[Said]) -> tuple[bool, int]:
    text = " ".join(message.text for message in said)
    return " " in text, len(text)


def _before_question(named: Json, depth: int) -> list[Said]:
    config = as_object(named.get("config"))
    system = next(filter(None, map(named.get, _SYSTEM_KEYS)), config.get("system_instruction"))
    history = named.get("chathistory") or named.get("history")
    said = [Said("system", message.text) for message in said_in(system, "system", depth + 1)]
    return said + (said_in(history, "user", depth + 1) if isinstance(history, list) else [])


def _transcript(text: str, role: str) -> list[Said]:
    """Some instrumentations print messages as `role: text`."""
    if not text.strip() or is_unreadable(text):
        return []
    if not _SPEAKER.match(text):
        return [Said(role, text)]
    pieces = _SPEAKER.split(text)
    turns = zip(pieces[1::2], pieces[2::2], strict=True)
    return [Said(role_named(speaker) or role, words.strip()) for speaker, words in turns]


def final_text(reply: list[Said]) -> str | None:
    """What the last message says, unless it is a tool's call or result."""
    if not reply or reply[-1].role != "assistant" or reply[-1].results:
        return None
    last = reply[-1]
    for call in last.calls:
        if call.name in ("final_answer", "final_result"):  # how some agents hand in their answer
            return plain_answer(call.arguments)
    return None if last.calls else plain_answer(last.text)


def plain_answer(value: Any) -> str | None:
    """A structured answer gives its text field, or else a line for each field."""
    parsed = parse_json(value) if isinstance(value, str) else value
    if isinstance(parsed, dict) or (isinstance(parsed, list) and any(map(as_object, parsed))):
        said = said_in(parsed, "assistant")
        value = said[-1].text if len(said) == 1 else "\n".join(_lines(parsed, "", 0))
    text = without_reasoning(as_text(value) or "").strip()
    if text.startswith(_THOUGHTS):  # a ReAct step, which is an answer only if it says so
        found = _FINAL_ANSWER.search(text)
        text = text[found.end() :].strip() if found else ""
    return text if text and text != "__REDACTED__" else None


def _lines(value: Any, label: str, depth: int) -> list[str]:
    if not isinstance(value, (dict, list)):
        return [] if value is None else [f"{label}: {value}" if label else str(value)]
    pairs = value.items() if isinstance(value, dict) else ((label, item) for item in value)
    if depth > MAX_DEPTH:
        return []
    return [line for key, item in pairs for line in _lines(item, key, depth + 1)]


def plain_question(text: str) -> str | None:
    """Without the instructions that CrewAI puts around a task."""
    text = text.strip()
    opening, closing = _CREW_TASK
    if text.startswith(opening):
        text = text.removeprefix(opening).partition(closing)[0].strip()
    return text if text and text != "__REDACTED__" else None
