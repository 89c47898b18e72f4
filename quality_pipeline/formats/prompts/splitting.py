"""A request's messages as question, history and contexts, by markers or by the usual shapes."""

import re
from itertools import repeat
from typing import NamedTuple

from quality_pipeline.config import MarkerSettings
from quality_pipeline.formats.documents import documents_in
from quality_pipeline.formats.model_call import ModelCall
from quality_pipeline.formats.prompts.blocks import (
    Block,
    enclosed_blocks,
    open_ended_blocks,
    text_around,
)
from quality_pipeline.formats.prompts.examples import SURE, example_signs
from quality_pipeline.formats.prompts.passages import PassageCutter
from quality_pipeline.formats.prompts.questions import (
    end_of_context,
    labelled_question,
    question_among,
    split_trailing_question,
    starts_with_question_label,
)
from quality_pipeline.formats.prompts.shapes import usual_blocks
from quality_pipeline.formats.retrieval import merged
from quality_pipeline.records import Context, EarlierEvidence, Message, ToolCall, ToolResult


class Prompt(NamedTuple):
    question: str | None
    history: list[Message]
    contexts: list[Context] | None
    instructions: str | None
    hidden: list[Context]  # what earlier turns had, when this one's search found nothing


class _Found(NamedTuple):
    passages: list[Context]
    is_earlier: bool
    example_signs: int


class PromptReader:
    def __init__(self, markers: MarkerSettings) -> None:
        self.markers = markers
        self._cutter = PassageCutter(markers)
        start = markers.context_start
        self._opening = re.compile(re.escape(start)) if start else None

    def read(self, call: ModelCall) -> Prompt:
        found: list[_Found] = []
        dialogue: list[Message] = []
        question_at = None
        system_pieces: list[str] = []
        instructions = ""
        standing: list[str] = []
        earlier = _earlier_turns(call.messages)
        for index, message in enumerate(call.messages):
            role, text = message
            if role == "assistant":
                dialogue.append(message)
                continue
            if blocks := self._blocks(text, role, instructions):
                if role == "user":
                    blocks = _without_trailing_question(text, blocks)
                signs = example_signs(text, blocks) if role == "system" else repeat(0)
                found += [
                    _Found(self._cutter.cut(block), index in earlier, count)
                    for block, count in zip(blocks, signs, strict=False)
                ]
            if role == "system":
                pieces = text_around(text, blocks)
                system_pieces += pieces if blocks else ()
                instructions = "" if blocks else text
                standing += pieces
            elif words := _user_words(text, blocks, is_templated=bool(found)):
                question_at = len(dialogue)
                dialogue.append(Message(role, words))
        contexts, hidden = self._evidence(found, call)
        given = "\n\n".join(filter(None, map(str.strip, standing))) or None
        if question_at is None:
            return Prompt(
                labelled_question("\n".join(system_pieces)), dialogue, contexts, given, hidden
            )
        return Prompt(
            dialogue[question_at].content, dialogue[:question_at], contexts, given, hidden
        )

    def _evidence(
        self, found: list[_Found], call: ModelCall
    ) -> tuple[list[Context] | None, list[Context]]:
        calls, earlier = call.tool_calls, call.earlier_tool_calls
        earlier_results = self.tool_contexts(calls[:earlier], EarlierEvidence) if calls else None
        own_results = self.tool_contexts(calls[earlier:]) if calls else None
        real = [block for block in found if not block.example_signs]
        if not real and own_results is None:
            real = [block for block in found if block.example_signs < SURE]
        own = [block.passages for block in real if not block.is_earlier]
        passages = [
            EarlierEvidence(*passage) if block.is_earlier else passage
            for block in real
            for passage in block.passages
        ]
        contexts = merged(passages if real else None, merged(earlier_results, own_results))
        if (own or own_results is not None) and not any(own) and not own_results:
            # An earlier turn's passages must not hide a search that found nothing.
            return [], contexts or []
        return contexts, []

    def tool_contexts(
        self, calls: list[ToolCall], kind: type[Context] = ToolResult
    ) -> list[Context] | None:
        """None when no call has succeeded with a result."""
        contexts: list[Context] | None = None
        for call in calls:
            if call.result is not None and call.error is None:
                contexts = contexts or []
                contexts += map(kind._make, self._passages_of_result(call.name, call.result))
        return contexts

    def _passages_of_result(self, tool: str, result: str) -> list[Context]:
        if (documents := documents_in(result, tool)) is not None:
            return documents
        if blocks := self._marked_blocks(result):
            return [passage for block in blocks for passage in self._cutter.cut(block)]
        chunks = self._cutter.marked_chunks(result)
        return self._cutter.finished(chunks or [Context(result.strip(), tool)])

    def _blocks(self, text: str, role: str, instructions: str) -> list[Block]:
        if self._opening:
            return self._marked_blocks(text)
        if blocks := usual_blocks(text, role, instructions):
            return blocks
        if self._cutter.headers and (headers := self._cutter.headers.find(text)):
            start, end = headers[0].start(), end_of_context(text, headers[0].end(), len(text))
            return [Block(start, end, text[start:end])]
        return []

    def _marked_blocks(self, text: str) -> list[Block]:
        if self._opening is None:
            return []
        if self.markers.context_end:
            return enclosed_blocks(text, self._opening, self.markers.context_end)
        return open_ended_blocks(text, self._opening)


def _earlier_turns(messages: list[Message]) -> range:
    """From the first user message to the last reply that the user has followed up."""
    if len(messages) < 3:
        return range(0)
    asked = [index for index, message in enumerate(messages) if message.role == "user"]
    for index in reversed(range(asked[0], asked[-1]) if asked else ()):
        if messages[index].role == "assistant":
            return range(asked[0], index)
    return range(0)


def _without_trailing_question(text: str, blocks: list[Block]) -> list[Block]:
    """A block that runs to the end of a user's message may have swallowed the question."""
    last = blocks[-1]
    if last.end < len(text) or not text.endswith(last.content) or "?" in text[: last.start]:
        return blocks
    if (split := split_trailing_question(last.content)) is None:
        return blocks
    end = len(text) - len(last.content) + len(split[0])
    return [*blocks[:-1], Block(last.start, end, split[0])]


def _user_words(text: str, blocks: list[Block], *, is_templated: bool) -> str | None:
    if blocks:
        return question_among(text_around(text, blocks))
    text = text.strip()
    if is_templated or starts_with_question_label(text):
        return labelled_question(text) or text
    return text
