"""Cuts erased exchanges out of a record, wherever and however it holds a conversation."""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from typing import Any

from quality_pipeline.digests import canonical_json
from quality_pipeline.errors import RecordError
from quality_pipeline.formats.bodies.encodings import read_bodies
from quality_pipeline.formats.model_call import ModelCall
from quality_pipeline.formats.prompts.splitting import PromptReader
from quality_pipeline.ingest.repeats.exchanges import ANY, NOTHING, Said, is_small_talk, text_hash
from quality_pipeline.ingest.repeats.messages import (
    Item,
    all_texts,
    read_item,
    role_of,
    transcript_items,
)
from quality_pipeline.records import Json, Message, Turn
from quality_pipeline.text.reasoning import without_reasoning
from quality_pipeline.text.values import parse_cell, parse_json

ERASED = "[erased]"

_NUMBERED_KEY = re.compile(r"(.+?)\.(\d+)\.(.+)")
_ENCODED_BODIES = {
    "request_zstd": "request",
    "response_zstd": "response",
    "response_base64": "response",
}
_RETRIEVED = ("contexts", "documents")  # a list of passages is no conversation


class Rewriter:
    """Copies a record through its JSON texts and encoded bodies. What it leaves keeps its bytes."""

    def record(self, fields: Json) -> Json:
        fields = self._value(fields, "")
        for key, name in _ENCODED_BODIES.items():
            with suppress(RecordError):
                body = key in fields and getattr(read_bodies({key: fields[key]}), name)
                if type(body) in (dict, list, str) and (new := self._value(body, name)) != body:
                    fields = {k: v for k, v in fields.items() if k != key} | {name: new}
        return fields

    def dropped(self, items: Sequence[Any]) -> Collection[int]:
        """The positions to leave out of a list."""
        return ()

    def text(self, text: str) -> str:
        return text

    def _value(self, value: Any, key: str) -> Any:
        if isinstance(value, list):
            # A message is known by its words, so it is looked at before its blocks are cut.
            if any(map(role_of, value)):
                return [self._value(item, key) for item in self._kept(value, key)]
            return self._kept([self._value(item, key) for item in value], key)
        if isinstance(value, dict):
            gone = {*self._dropped_keys(value)}
            return {name: self._value(v, name) for name, v in value.items() if name not in gone}
        if not isinstance(value, str) or key in _ENCODED_BODIES:
            return value
        parsed = parse_cell(value) if value.startswith(("[", "{")) else parse_json(value)
        if parsed is None:
            return self.text(value)
        new = self._value(parsed, key)
        return value if new == parsed else canonical_json(new).decode()

    def _kept(self, items: list[Any], key: str) -> list[Any]:
        dropped = () if key in _RETRIEVED else self.dropped(items)
        return [item for at, item in enumerate(items) if at not in dropped]

    def _dropped_keys(self, fields: Json) -> Iterator[str]:
        """A span writes a list as keys such as `llm.input_messages.3.message.role`."""
        lists: dict[str, dict[int, Json]] = defaultdict(lambda: defaultdict(dict))
        for name, value in fields.items():
            if "." in name and (found := _NUMBERED_KEY.fullmatch(name)):
                lists[found[1]][int(found[2])][name] = value
        for numbered in lists.values():
            items = [item for _, item in sorted(numbered.items())]
            for at in self.dropped(items):
                yield from items[at]


class ExchangeCutter(Rewriter):
    """Drops each erased question with its answer, and the tool calls and results between them."""

    def __init__(
        self,
        prompts: PromptReader,
        exchanges: Collection[tuple[str, str]] = (),
        own: Said | None = None,
    ) -> None:
        """`exchanges` are pairs of hashes. The turn's `own` question and answer always stay."""
        self._prompts, self._exchanges = prompts, {*exchanges}
        self._erased = {hashed for pair in exchanges for hashed in pair}
        self._own = (text_hash(own.question), text_hash(own.answer)) if own else (None, None)
        self.seen: set[str] = set()  # the hashes of all that may be a question or an answer
        self.questions: set[str] = set()  # those that were cut
        self.cut: set[str] = set()  # every text that was cut

    def dropped(self, items: Sequence[Any]) -> Collection[int]:
        found = self._covered([*map(read_item, items)])
        self.cut.update(text for at in found for text in all_texts(items[at]))
        return found

    def text(self, text: str) -> str:
        self.seen.add(text_hash(text))
        spoken = transcript_items(text)
        for at, words in sorted(self._covered([item for _, item in spoken]).items(), reverse=True):
            place = spoken[at][0]
            said = text[place].replace(words or text[place].strip(), ERASED, 1)
            text = text[: place.start] + said + text[place.stop :]
        return text

    def _covered(self, items: Sequence[Item]) -> dict[int, str | None]:
        """The positions of erased messages, with the words by which each was known."""
        known = [self._erased_words(item) for item in items]
        covered: dict[int, str | None] = {}
        for at in (at for at, words in enumerate(known) if words):
            for first, last, question, answer in self._exchanges_at(at, items, known):
                while first and items[first - 1].uses_tools and items[first].role:
                    first -= 1
                covered = dict.fromkeys(range(first, last + 1)) | covered
                for position in range(first, last + 1):
                    if words := known[position].get(question) or known[position].get(answer):
                        covered[position] = words
                self.questions.update(k[question] for k in known if question in k)
                self.cut.update(k[h] for k in known for h in (question, answer) if h in k)
        return covered

    def _exchanges_at(
        self, at: int, items: Sequence[Item], known: Sequence[dict[str, str]]
    ) -> Iterator[tuple[int, int, str, str]]:
        """The first and last position, and the hashes, of each exchange that this item tells."""
        role = items[at].role
        asks = [n for n, item in enumerate(items) if item.role == "user" and item.words]
        # Words that come with a tool's result may be a reminder, and not a new question.
        start = max((n for n in asks if n < at and not items[n].uses_tools), default=0)
        askers = [n for n in asks if start <= n < at] if role else range(max(at - 1, 0), at + 1)
        for asker in reversed(askers) if role != "user" else ():
            pairs = {(q, a) for q in known[asker] for a in known[at]} & self._exchanges
            if pairs := pairs - {self._own}:
                yield from ((asker, at, *pair) for pair in pairs)
                break
        following = next((n for n in asks if n > at), None)
        last = (following or len(items)) - 1 if role else at
        is_unanswered = last == at if role else len(items) == 1
        for text in known[at]:
            is_question = role != "assistant" and (text != self._own[0] or following)
            is_named = (text, ANY) in self._exchanges or (
                is_unanswered and (text, NOTHING) in self._exchanges
            )
            if is_question and is_named:
                # With no question after it, what follows may be the work of this turn.
                is_history = following or self._own[0] not in (None, text_hash(None))
                yield at, last if is_history else at, text, ANY
            if role == "assistant" and text != self._own[1] and (ANY, text) in self._exchanges:
                yield at, at, ANY, text

    def _erased_words(self, item: Item) -> dict[str, str]:
        words = [*item.words]
        for text in item.words:
            if item.role == "assistant":
                words.append(without_reasoning(text))
            elif item.role == "user" and ("\n" in text or ":" in text or "<" in text):
                asked = self._prompts.read(ModelCall(messages=[Message("user", text)])).question
                words += [asked] if asked else []
        hashed = {text_hash(text): text for text in words}
        self.seen.update(hashed)
        return {key: text for key, text in hashed.items() if key in self._erased}


class QuoteCutter(Rewriter):
    """Replaces the other copies of texts that were cut, such as those in a prompt or metadata."""

    def __init__(self, cutter: ExchangeCutter, left: Turn) -> None:
        """`left` is the turn without the exchanges: what it says and retrieved itself stays."""
        passages = [context.text for context in left.contexts or ()]
        own = [
            *(left.question, left.answer, left.reference),
            *(text for call in left.tool_calls for text in call),
            *(said.content for said in left.history if said.content not in cutter.cut),
            *(text for text in passages if not any(q in text for q in cutter.questions)),
        ]
        kept = [text for text in own if text]
        cut = {text for text in cutter.cut if not any(text.strip() in k for k in kept)}
        quotes = {q for text in cut if _is_quotable(text) for q in _spellings(text.strip())}
        self._quotes = sorted(quotes, key=len, reverse=True)

    def text(self, text: str) -> str:
        for quote in self._quotes:
            text = text.replace(quote, ERASED)
        return text


def _is_quotable(text: str) -> bool:
    """One word may be a label, such as the name of a model, and small talk is anyone's."""
    return not is_small_talk(text) and (len(text.split()) > 1 or not text.isascii())


def _spellings(text: str) -> set[str]:
    return {text, repr(text)[1:-1], json.dumps(text)[1:-1], canonical_json(text).decode()[1:-1]}
