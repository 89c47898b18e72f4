"""Where the usual prompt templates put their context, for projects that set no markers."""

import re
from itertools import islice
from typing import NamedTuple

from quality_pipeline.formats.prompts.blocks import Block, closing_tags, enclosed_blocks
from quality_pipeline.formats.prompts.passages import NUMBERED_HEADER, opening_tag, passage_elements
from quality_pipeline.formats.prompts.questions import end_of_context, labelled_question

WRAPPER_TAGS = (
    "context",
    "contexts",
    "documents",
    "sources",
    "passages",
    "search_results",
    "retrieved_context",
    "retrieved_documents",
    "knowledge",
)


class Template(NamedTuple):
    phrase: str  # found with str.find, which is cheap
    rest_of_opening: re.Pattern[str]
    closing: re.Pattern[str] | None = None


_RULE = re.compile(r"\n[ \t]{0,8}-{16,}+")
_TO_RULE = re.compile(r"[^\n]{0,80}+\s{1,9}?-{16,}+")
_TO_END_OF_INSTRUCTIONS = re.compile(r"(?s:.{0,400}?)(?:\n-{8,}+|\n(?=\n)|\Z)")
FRAMEWORK_TEMPLATES = (
    # LlamaIndex: query engine, context chat engine, refine step, condense-plus-context engine
    Template("Context information ", _TO_RULE, _RULE),
    Template("context information below", _TO_RULE, _RULE),
    Template("some more context below.", re.compile(r"\n-{8,}+"), re.compile(r"\n-{8,}+")),
    Template(
        "relevant documents for the context:", re.compile(""), re.compile(r"\n\s?\s?Instruction:")
    ),
)
# LangChain's question-answering chains. The hub's prompt has a "Context:" label instead.
LANGCHAIN_TEMPLATE = Template("Use the following pieces of ", _TO_END_OF_INSTRUCTIONS)

_WRAPPER_OPENINGS = {f"</{name}>": opening_tag(name) for name in WRAPPER_TAGS}
_LABEL = re.compile(
    r"\n[ \t#*]{0,12}+(?i:(?:here (?:is|are) (?:some |the )?)?"
    r"(?P<retrieved>retrieved |relevant )?"
    r"(?:knowledge(?: base)?|(?:(?<=ved )|(?<=ant ))information"
    r"|reference materials?|documentation"
    r"|context|documents|sources|passages|search results|excerpts|articles?|contexto|contexte"
    r"|kontext|konteks|上下文|参考资料|コンテキスト))(?:\*{0,2} ?[:：]\*{0,2}|(?=\r?\n))"
)
_ANNOUNCEMENT = re.compile(
    r"following (?:retrieved |relevant )?(?:context|documents|sources|passages|excerpts)"
    r"[^\n:]{0,80}+:(?=[ \t\r]{0,8}+\n)"
)
_SPEAKS_OF_RETRIEVAL = re.compile(
    r"context|kontext|document|source|passage|excerpt|retriev|search result|\bcit[ei]"
    r"|knowledge base"
    r"|(?:following|provided) information|information below"
)
_SECTION_START = re.compile(r"[ \t\r]*+\n\s*+\S")
MAX_INTRODUCTION_CHARACTERS = 2000
MAX_LABELS_TRIED = 4


def usual_blocks(text: str, role: str, instructions: str = "") -> list[Block]:
    """`instructions` is an earlier system message, which may announce the context."""
    if tagged := _tagged(text):
        return tagged
    if "\n" not in text and "Context:" not in text:
        return []
    for template in FRAMEWORK_TEMPLATES:
        if block := _templated(text, template):
            return [block]
    block = (
        _labelled(text, role, instructions)
        or _announced(text)
        or _langchain(text)
        or _numbered(text, role)
    )
    return [block] if block else []


def _tagged(text: str) -> list[Block]:
    present = closing_tags(text)
    if not present:
        return []
    blocks: list[Block] = []
    for closing, opening in _WRAPPER_OPENINGS.items():
        if closing in present:
            blocks += enclosed_blocks(text, opening, closing)
    if not blocks:
        # <result> alone is more often the format asked of the answer.
        return [
            Block(element.start, element.end, text[element.start : element.end])
            for element in passage_elements(text)
            if not element.opening.startswith("<result")
        ]
    outermost: list[Block] = []
    for block in sorted(blocks):
        if not outermost or block.start >= outermost[-1].end:
            outermost.append(block)
    return outermost


def _templated(text: str, template: Template) -> Block | None:
    start = text.find(template.phrase)
    opened = start >= 0 and template.rest_of_opening.match(text, start + len(template.phrase))
    if not opened:
        return None
    if template.closing and (closings := list(template.closing.finditer(text, opened.end()))):
        return Block(start, closings[-1].end(), text[opened.end() : closings[-1].start()])
    return _to_question(text, start, opened.end())


def _langchain(text: str) -> Block | None:
    block = _templated(text, LANGCHAIN_TEMPLATE)
    # With nothing after the instructions, the context is in another message.
    return block if block and (block.content or text.endswith(("\n", "-"))) else None


def _labelled(text: str, role: str, instructions: str) -> Block | None:
    """A "Context:" section. One line of it may be background, so there more is needed."""
    labels = [
        (label.start(), label.end() - 1, bool(label["retrieved"]) or _heads_section(label))
        for label in islice(_LABEL.finditer("\n" + text), MAX_LABELS_TRIED)
    ]
    if not labels and (start := text.find("Context:")) >= 0:
        labels = [(start, start + len("Context:"), False)]
    for start, opened, is_plain in labels:
        block = _to_question(text, start, opened)
        # A user's whole message is never context: it has to hold the question too.
        is_whole_question = role == "user" and not start and "\n" not in text
        if (
            is_plain
            or block.end < len(text)
            or _is_introduced(text, start)
            or (not is_whole_question and _is_introduced(instructions, len(instructions)))
            or labelled_question(text[:start])
            or NUMBERED_HEADER.match("\n" + block.content.lstrip()[:40])
        ):
            return block
    return None


def _heads_section(label: re.Match[str]) -> bool:
    has_colon = label[0].rstrip("*").endswith((":", "："))
    return has_colon and _SECTION_START.match(label.string, label.end()) is not None


def _announced(text: str) -> Block | None:
    """As in "Answer based only on the following context:"."""
    found = _ANNOUNCEMENT.search(text, 0, MAX_INTRODUCTION_CHARACTERS)
    return _to_question(text, found.start(), found.end()) if found else None


def _numbered(text: str, role: str) -> Block | None:
    header = NUMBERED_HEADER.search("\n" + text)
    if header is None:
        return None
    block = _to_question(text, header.start(), header.start())
    # "[1]" also numbers a system prompt's rules.
    is_retrieval = (
        header["name"]
        or block.end < len(text)
        or _is_introduced(text, block.start)
        or (role == "user" and NUMBERED_HEADER.search(block.content))
    )
    return block if is_retrieval else None


def _is_introduced(text: str, start: int) -> bool:
    introduction = text[max(start - MAX_INTRODUCTION_CHARACTERS, 0) : start]
    return _SPEAKS_OF_RETRIEVAL.search(introduction.lower()) is not None


def _to_question(text: str, start: int, opened: int) -> Block:
    end = end_of_context(text, opened, len(text))
    return Block(start, end, text[opened:end])
