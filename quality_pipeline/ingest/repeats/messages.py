"""The items of a logged conversation, in whichever format: who speaks in each, and the words."""

import re
from collections.abc import Iterator
from itertools import accumulate, islice, pairwise
from typing import Any, NamedTuple

from quality_pipeline.text.values import parse_json

_DEEPEST = 6
_MOST_LINES = 100  # of a message within a prompt, where nothing marks its end
_ROLES = {
    **dict.fromkeys(("user", "human", "customer", "request", "[inst]"), "user"),
    **dict.fromkeys(("assistant", "ai", "bot", "chatbot", "model", "agent"), "assistant"),
    **dict.fromkeys(("response", "[/inst]"), "assistant"),
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("tool", "function", "ipython"), "tool"),
}
_ROLE_KEYS = ("role", "speaker", "author", "sender", "from", "type", "kind", "name")
_ROLE_WRAPPING = re.compile(r"^gen_ai\.|^messagerole\.|\.?message$")
_TOOL = re.compile(r"tool|function|_call", re.IGNORECASE)
_LABEL_KEYS = frozenset({*_ROLE_KEYS, "id", "part_kind", "status", "timestamp", "time"})
_SPEAKER = re.compile(
    r"\b(User|Human|Customer|Assistant|AI|Bot|Agent|user|human|assistant|ai|USER|ASSISTANT)\**:\**"
    r"|<\|(?:start_header_id|header_start|im_start)\|>(\w{1,12})(?:<\|\w{1,20}\|>)?"
    r"|<｜?(User|Assistant|user|assistant)｜?>|(\[/?INST\])"
)
_END_TOKEN = re.compile(r"<[|｜]|</(?:s|user|assistant|\w{0,20}history)>")


class Item(NamedTuple):
    role: str | None  # user, assistant, system or tool
    words: list[str]  # each is a way to read what was said
    uses_tools: bool = False


def read_item(logged: object) -> Item:
    role = role_of(logged)
    if role in ("tool", "system"):
        return Item(role, [], role == "tool")
    # Without a role it may be a whole conversation, whose own items are looked at apart.
    found = [*_texts(logged, "", _DEEPEST if role else 1)]
    texts = [(key, text) for key, text in found if text and key not in _LABEL_KEYS]
    words = [text for _, text in texts]
    if len(blocks := [text for key, text in texts if key in ("text", "content")]) > 1:
        words += ["".join(blocks), "\n".join(blocks)]
    return Item(role, words, any(text is None for _, text in found))


def transcript_items(text: str) -> list[tuple[slice, Item]]:
    """The messages of a conversation that was written into one text, and where each stands."""
    items = []
    for speaker, following in pairwise([*_SPEAKER.finditer(text), None]):
        if speaker:
            place = slice(speaker.end(), following.start() if following else len(text))
            lines = _END_TOKEN.split(text[place], 1)[0].strip().splitlines(keepends=True)
            words = [start.strip() for start in islice(accumulate(lines), _MOST_LINES)]
            items.append((place, Item(_ROLES.get(speaker[speaker.lastindex or 0].lower()), words)))
    return items


def all_texts(logged: object, key: str = "") -> Iterator[str]:
    """Every text of an item but its labels, those of tool calls and results included."""
    if isinstance(logged, str) and key not in _LABEL_KEYS:
        yield logged
    for name, value in _children(logged, key):
        yield from all_texts(value, name)


def role_of(logged: object) -> str | None:
    if isinstance(logged, list):
        return _ROLES.get(str(logged[0]).lower()) if len(logged) == 2 else None
    if not isinstance(logged, dict):
        return None
    # LangChain keeps a message's fields one level down.
    nested = (logged.get(key) for key in ("kwargs", "data", "message", "body"))
    for holder in (logged, *(value for value in nested if isinstance(value, dict))):
        fields = dict(_children(holder, ""))
        if isinstance(class_path := fields.get("id"), list) and class_path:
            fields["type"] = class_path[-1]
        for name in (fields[key] for key in _ROLE_KEYS if isinstance(fields.get(key), str)):
            if role := _ROLES.get(_ROLE_WRAPPING.sub("", name.lower())):
                return role
    return None


def _texts(logged: object, key: str, depth: int) -> Iterator[tuple[str, str | None]]:
    """Each text with its key, and None in the place of a tool's call or result."""
    kind = logged.get("type") or logged.get("part_kind") if isinstance(logged, dict) else None
    if isinstance(kind, str) and _TOOL.search(kind):
        yield key, None
        return
    if isinstance(logged, str):
        yield key, logged
    if depth and isinstance(logged, dict):
        tools = [name for name in logged if _TOOL.search(name)]
        yield from ((name, None) for name in tools if logged[name])
        logged = {name: value for name, value in logged.items() if name not in tools}
    for name, value in _children(logged, key) if depth else ():
        yield from _texts(value, name, depth - 1)


def _children(logged: object, key: str) -> list[tuple[str, Any]]:
    """With the last word of each one's key, since spans have keys such as `message.content`."""
    if isinstance(logged, dict):
        return [(name.rpartition(".")[2], value) for name, value in logged.items()]
    if isinstance(logged, list):
        return [(key, value) for value in logged]
    parsed = parse_json(logged) if isinstance(logged, str) else None
    return [] if parsed is None else [(key, parsed)]
