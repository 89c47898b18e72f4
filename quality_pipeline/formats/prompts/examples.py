"""Signs that a block in a system prompt belongs to a worked example."""

import re
from collections.abc import Iterator

from quality_pipeline.formats.prompts.blocks import Block, text_around

SURE = 2  # signs
NEARBY_CHARACTERS = 400
_HEADING = re.compile(
    r"(?:\A|\n)[ \t#*]{0,12}+(?:few-shot )?examples?(?: \d{1,2})?\*{0,2}(?::|[ \t\r]*+\n)"
    r"|\b(?:examples?|for instance)\b[^\n:.]{0,60}+:\*{0,2}[ \t\r]*+\n",
    re.IGNORECASE,
)
_ANSWERED = re.compile(
    r"(?:\bA|\b(?i:answer|assistant|response|output))\*{0,2}:[ \t*]*+\S|<answer>[^<]"
)
_TAG = re.compile(r"<(/?)examples?(?:\s[^<>]{0,80}+)?>")


def _may_be_headed(text: str) -> bool:
    """Far cheaper than the pattern, which has no first letter to look for."""
    lowered = text.lower()
    return "example" in lowered or "instance" in lowered or not text.isascii()


def example_signs(text: str, blocks: list[Block]) -> Iterator[int]:
    """For each block: a heading before it is one sign, an answer after it one, tags both."""
    pieces = text_around(text, blocks)
    is_tagged = False
    for index, block in enumerate(blocks):
        before, after = pieces[index], pieces[index + 1]
        for tag in _TAG.finditer(before):
            is_tagged = not tag[1]
        if is_tagged and text.find("</example", block.start, block.end + 5000) >= 0:
            yield SURE
            continue
        lead_in = before[-NEARBY_CHARACTERS:]
        headings = list(_HEADING.finditer(lead_in)) if _may_be_headed(lead_in) else []
        # An example that has had its answer is over.
        is_headed = bool(headings) and not _ANSWERED.search(lead_in, headings[-1].end())
        yield is_headed + bool(_ANSWERED.search(after, 0, NEARBY_CHARACTERS))
