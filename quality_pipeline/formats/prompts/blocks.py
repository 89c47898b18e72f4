"""Stretches of a prompt that hold context, told apart from instructions that name their tags."""

import re
from typing import NamedTuple

from quality_pipeline.formats.prompts.questions import end_of_context

_QUOTES = "`'\""
_NAMED_AS_MARKUP = re.compile(
    r"""[`'"]? (?:(?:XML|xml|HTML) )?(?:tags?|markers?|blocks?|sections?|elements?|delimiters?)\b"""
)
_CONNECTIVE = re.compile(r"""[`'"]? ?(?:(?:tags? )?(?:and|to|until)\b.{0,30}|\.\.\.|…|[,/]) ?""")
_WORD_OR_QUOTE_BEFORE = re.compile(r"""(?:\w |[`'"(])\Z""")
_LINE_END = re.compile(r"[ \t]*+(?:[\r\n]|\Z)")
_CLOSING_TAG = re.compile(r"</\w{1,30}+>")
_TAGS_FOUND_SINGLY = 8


class Block(NamedTuple):
    start: int  # start and end take in the markers
    end: int
    content: str
    opening: str = ""


def closing_tags(text: str) -> set[str]:
    """Found in one pass, which is cheaper than a search for each tag that we know."""
    tags: set[str] = set()
    at = -1
    # A pattern is slow to cross the prose between tags, and this loop is slow in dense markup.
    for _ in range(_TAGS_FOUND_SINGLY):
        if (at := text.find("<", at + 1)) < 0:
            return tags
        if tag := _CLOSING_TAG.match(text, at):
            tags.add(tag[0])
    return tags.union(_CLOSING_TAG.findall(text, at))


def enclosed_blocks(text: str, opening: re.Pattern[str], closing: str) -> list[Block]:
    blocks = []
    position = 0
    while first := opening.search(text, position):
        close = text.find(closing, first.end())
        if close < 0:
            break
        position = close + len(closing)
        opened = _real_opening(text, opening, first, close)
        block = Block(opened.start(), position, text[opened.end() : close], opened[0])
        if not _only_names_the_markers(text, block):
            blocks.append(block)
    return blocks


def open_ended_blocks(text: str, opening: re.Pattern[str]) -> list[Block]:
    """With no closing marker, a block runs to the next one, the question or the message's end."""
    openings = [found for found in opening.finditer(text) if not _is_mention(text, found)]
    limits = [found.start() for found in openings[1:]] + [len(text)]
    blocks = []
    for found, limit in zip(openings, limits, strict=False):
        end = end_of_context(text, found.end(), limit)
        blocks.append(Block(found.start(), end, text[found.end() : end]))
    return blocks


def text_around(text: str, blocks: list[Block]) -> list[str]:
    pieces = []
    position = 0
    for block in blocks:
        pieces.append(text[position : block.start])
        position = block.end
    pieces.append(text[position:])
    return pieces


def _real_opening(
    text: str, opening: re.Pattern[str], found: re.Match[str], close: int
) -> re.Match[str]:
    """The first opening that starts a line, else the one nearest to the closing marker."""
    while not _starts_line(text, found.start()) or _NAMED_AS_MARKUP.match(text, found.end()):
        later = opening.search(text, found.end(), close)
        if later is None:
            break
        found = later
    return found


def _starts_line(text: str, position: int) -> bool:
    return position == 0 or text[position - 1] == "\n" or text[position] == "\n"


def _is_inside_sentence(text: str, position: int) -> bool:
    return _WORD_OR_QUOTE_BEFORE.search(text, max(position - 2, 0), position) is not None


def _only_names_the_markers(text: str, block: Block) -> bool:
    """As in "between <context> and </context>" or "inside <context></context> tags"."""
    if len(block.content) > 60 or "\n" in block.content:
        return False
    if _NAMED_AS_MARKUP.match(text, block.end):
        return True
    if not _is_inside_sentence(text, block.start):
        return False
    if block.content:
        return _CONNECTIVE.fullmatch(block.content) is not None
    return not _LINE_END.match(text, block.end)


def _is_mention(text: str, found: re.Match[str]) -> bool:
    if _NAMED_AS_MARKUP.match(text, found.end()):
        return True
    if not _is_inside_sentence(text, found.start()) or _LINE_END.match(text, found.end()):
        return False
    # "Use this Context: ..." introduces the passages; "the <context> below" does not.
    return text[found.start() - 1] in _QUOTES or not found[0].rstrip().endswith(":")
