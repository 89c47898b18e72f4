"""Markdown, HTML and plain text as the headings and paragraphs that a reader sees."""

import re
from html.parser import HTMLParser
from typing import NamedTuple

from markdown_it import MarkdownIt

from quality_pipeline.errors import UsageError

_HEADINGS = frozenset({"title", "h1", "h2", "h3", "h4", "h5", "h6"})
_BREAKS = _HEADINGS | {
    *("p", "div", "br", "hr", "li", "dt", "dd", "tr", "pre", "blockquote", "ul", "ol", "table"),
    *("section", "article", "main", "header", "body", "details", "summary", "caption"),
}
_UNSEEN = frozenset(
    {"script", "style", "template", "noscript", "svg", "nav", "footer", "select", "del", "s"}
)
# Left open, each of these would hide the rest of the page.
_MUST_CLOSE = re.compile(
    rf"<(/?)({'|'.join(sorted(_UNSEEN))}|title|textarea|iframe)(?=[\s/>])", re.IGNORECASE
)
_DEEPEST = 20  # of the open elements that an end tag may close with its own
_FRONT_MATTER = re.compile(r"\s*(---|\+\+\+) *\n(?=[\w-]+ *[:=])(.{0,10000}?)\n\1 *\n", re.DOTALL)
_TITLE = re.compile(r"^title *[:=](.+)", re.MULTILINE)
_BLANK_LINE = re.compile(r"\n[^\S\n]*\n")


class Block(NamedTuple):
    text: str
    is_heading: bool = False


def text_blocks(text: str) -> list[Block]:
    return [Block(words) for part in _BLANK_LINE.split(text) if (words := " ".join(part.split()))]


def markdown_blocks(text: str) -> list[Block]:
    title = []
    if front := _FRONT_MATTER.match(text):
        title = [Block(name.strip(" \"'"), True) for name in _TITLE.findall(front[2])[:1]]
        text = text[front.end() :]
    return title + html_blocks(MarkdownIt().enable(["table", "strikethrough"]).render(text))


def html_blocks(text: str) -> list[Block]:
    page = _Page()
    try:
        # Not closed: what is left then is an unfinished tag, which takes quadratic time to read.
        page.feed(f"{_without_unclosed(text)}<p>")
    except AssertionError as error:  # the parser's own way to refuse a declaration
        raise UsageError(f"its HTML cannot be read: {error}") from None
    page.end_block()
    return page.blocks


def _without_unclosed(text: str) -> str:
    """Such a tag, as in prose about a <script>, becomes one that hides nothing."""
    last_end = {tag[2].lower(): tag.start() for tag in _MUST_CLOSE.finditer(text) if tag[1]}
    return _MUST_CLOSE.sub(
        lambda tag: "<span" if tag.start() > last_end.get(tag[2].lower(), -1) else tag[0], text
    )


class _Page(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.blocks: list[Block] = []
        self._pieces: list[str] = []
        self._unseen: list[str] = []
        self._is_heading = self._is_in_cell = False

    def handle_starttag(self, tag: str, attrs: object) -> None:
        if tag in _UNSEEN:
            self._unseen.append(tag)
        elif tag == "sup":
            self.handle_data("^")
        elif tag in ("td", "th") and not self._unseen:
            self.handle_data(" | ")
            self._is_in_cell = True
        elif tag in _BREAKS and not self._unseen:
            self._break_at(tag)
            self._is_heading = tag in _HEADINGS

    def handle_endtag(self, tag: str) -> None:
        if tag in _UNSEEN and tag in self._unseen[-_DEEPEST:]:
            while self._unseen.pop() != tag:
                pass
        elif tag in _BREAKS and not self._unseen:
            self._break_at(tag)

    def _break_at(self, tag: str) -> None:
        """A table's row stays one block, also where its cells hold paragraphs."""
        if self._is_in_cell and tag not in _HEADINGS and tag not in ("tr", "table"):
            self.handle_data(" ")
        else:
            self.end_block()

    def handle_data(self, data: str) -> None:
        if not self._unseen:
            self._pieces.append(data)

    def end_block(self) -> None:
        text = " ".join("".join(self._pieces).split()).removeprefix("|").lstrip()
        if text and Block(text, True) not in self.blocks[-1:]:  # a title, and the same as a heading
            self.blocks.append(Block(text, self._is_heading))
        self._pieces, self._is_heading, self._is_in_cell = [], False, False
