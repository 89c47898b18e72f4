"""One block of context, cut into its passages."""

import html
import re

from quality_pipeline.config import MarkerSettings
from quality_pipeline.formats.documents import documents_in
from quality_pipeline.formats.prompts.blocks import (
    Block,
    closing_tags,
    enclosed_blocks,
    text_around,
)
from quality_pipeline.formats.prompts.chunk_headers import ChunkHeaders
from quality_pipeline.formats.prompts.retrieval_scores import ScoreMarker
from quality_pipeline.formats.retrieval import holds_evidence
from quality_pipeline.records import Context
from quality_pipeline.text.values import as_name, as_number

PASSAGE_TAGS = ("document", "doc", "passage", "chunk", "search_result", "result", "source")
NUMBERED_HEADER = re.compile(
    r"\n[ \t]{0,8}+(?:\[(?P<number>\d{1,3})\](?!\():?"
    r"|(?:#{1,4} |\*\*|\[)?(?P<name>(?i:document|doc|passage|source|chunk|excerpt|context)"
    r" ?[#\[]?\d{1,3})(?:\]:?|\*{0,2}:\*{0,2}|(?=\r?\n)))"
)
_HEADER_NUMBER = re.compile(
    r"""(?:^\W{0,8}(?:(?:document|doc|passage|source|chunk|excerpt|context|citation)\W{0,3})?"""
    r"""|\b(?:id|index)[=:] ?["']?)(\d{1,4})(?!\w|[.,/-]\d)""",
    re.IGNORECASE,
)
_ATTRIBUTE = re.compile(r"""\s(\w++)=(?:"([^"]*+)"|'([^']*+)'|([^\s>]++))""")
_CHILD = re.compile(r"\s*+<(\w{1,30})>")
_TEXT_CHILDREN = ("document_content", "document_contents", "content", "text", "source_context")
_SOURCE_NAMES = ("source", "url", "name", "filename", "file", "source_id", "id", "index")
# As in Azure's samples: "returns.pdf#page=2: Unused items..."
_FILE_HEADER = re.compile(
    r"\n([^\n:]{1,120}\.(?:pdf|md|txt|html?|docx?|pptx?|xlsx?|csv|json)(?:#[^\s:]{1,40})?): "
)


def opening_tag(name: str) -> re.Pattern[str]:
    return re.compile(rf"<{name}(?:\s[^<>]{{0,2000}}+)?>")


_PASSAGE_OPENINGS = {f"</{name}>": opening_tag(name) for name in PASSAGE_TAGS}


def passage_elements(text: str) -> list[Block]:
    """`<document>` elements and the like."""
    if present := closing_tags(text):
        for closing, opening in _PASSAGE_OPENINGS.items():
            if closing in present and (elements := enclosed_blocks(text, opening, closing)):
                return elements
    return []


def read_element(element: Block) -> Context:
    """Source, title and score are attributes or leading child tags."""
    named = {
        name.lower(): html.unescape("".join(value))
        for name, *value in _ATTRIBUTE.findall(element.opening)
    }
    content, position = element.content, 0
    texts = []
    while child := _CHILD.match(content, position):
        name = child[1].lower()
        close = content.find(f"</{child[1]}>", child.end())
        if close < 0:
            break
        if name in _SOURCE_NAMES or name in ("title", "score"):
            named[name] = content[child.end() : close]
        elif name in _TEXT_CHILDREN:
            texts.append(content[child.end() : close].strip())
        else:
            texts.append(f"{name}: {content[child.end() : close].strip()}")
        position = close + len(name) + len("</>")
    source = next((named.pop(name) for name in _SOURCE_NAMES if named.get(name)), None)
    title, score = as_name(named.pop("title", None)), as_number(named.pop("score", None))
    text = "\n".join([*texts, content[position:]]).strip()
    return Context(text, as_name(source), title, score, named or None)


class PassageCutter:
    def __init__(self, markers: MarkerSettings) -> None:
        self.headers = ChunkHeaders(markers.chunk) if markers.chunk else None
        self._score = ScoreMarker(markers.score) if markers.score else None

    def cut(self, block: Block) -> list[Context]:
        content = block.content.strip()
        passages = self.marked_chunks(content) or _usual_passages(content)
        if passages is None:
            passages = [read_element(block) if "=" in block.opening else Context(content)]
        return self.finished(passages)

    def marked_chunks(self, content: str) -> list[Context] | None:
        headers = self.headers.find(content) if self.headers else None
        if not headers:
            return None
        chunks = [Context(preamble)] if (preamble := _preamble(content, headers[0])) else []
        sections = _sections(content, headers)
        kept = [header for header, text in sections if holds_evidence(text)]
        is_counted = all(_header_number(h) == str(n) for n, h in enumerate(kept, len(chunks) + 1))
        for header, text in sections:
            group = header.groupdict().get
            score = as_number(group("score"))
            if score is None and self._score:
                score = self._score.in_header(header[0])
            number = _header_number(header)
            # An id that only repeats the chunk's place says nothing.
            fields = {"id": number} if number and not is_counted else None
            source, title = as_name(group("source")), as_name(group("title"))
            chunks.append(Context(text, source, title, score, fields))
        return chunks

    def finished(self, passages: list[Context]) -> list[Context]:
        """With marked scores moved out of the text, and empty passages dropped."""
        if self._score:
            passages = [self._score.moved_out(passage) for passage in passages]
        return [passage for passage in passages if holds_evidence(passage.text)]


def _usual_passages(content: str) -> list[Context] | None:
    if elements := passage_elements(content):
        between = "\n".join(text_around(content, elements)).strip()
        # A bare <source> beside loose text labels that text; it does not enclose a passage.
        if not between or elements[0].opening != "<source>":
            return [read_element(element) for element in elements]
    if (documents := documents_in(content)) is not None:
        return documents
    content = "\n" + content
    if _FILE_HEADER.match(content) and not NUMBERED_HEADER.match(content):
        files = list(_FILE_HEADER.finditer(content))
        return [Context(text, header[1].strip()) for header, text in _sections(content, files)]
    headers = list(NUMBERED_HEADER.finditer(content))
    if not headers:
        return None
    return [Context(_preamble(content, headers[0]))] + [
        Context(text, header["number"] or header["name"].replace("[", " ").replace("  ", " "))
        for header, text in _sections(content, headers)
    ]


def _header_number(header: re.Match[str]) -> str | None:
    """The number that a chunk's header gives it, outside its source, title and score."""
    found = _HEADER_NUMBER.search(header[0])
    if found is None:
        return None
    at = header.start() + found.start(1)
    spans = (
        header.span(name) for name in ("source", "title", "score") if name in header.groupdict()
    )
    return None if any(start <= at < end for start, end in spans) else found[1]


def _preamble(content: str, first_header: re.Match[str]) -> str:
    """Text ahead of the first header is context too, unless it only introduces the passages."""
    text = content[: first_header.start()].strip()
    return "" if text.endswith(":") and "\n" not in text else text


def _sections(content: str, headers: list[re.Match[str]]) -> list[tuple[re.Match[str], str]]:
    ends = [header.start() for header in headers[1:]] + [len(content)]
    return [
        (header, content[header.end() : end].strip())
        for header, end in zip(headers, ends, strict=True)
    ]
