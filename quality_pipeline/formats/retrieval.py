"""What counts as retrieved: notices of an empty search do not, and nothing counts twice."""

import re

from quality_pipeline.records import Context

MAX_NOTICE_CHARACTERS = 300
_THINGS = (
    r"(?:\w{1,20} ){0,3}"
    r"(?:results?|documents?|docs|match(?:es)?|hits|passages?|chunks?|articles?|sources?|context"
    r"|information)"
)
_NOTICE = re.compile(
    r"""(?:\{\s*"(?:message|result|results|output|detail)": ?)?[\s"'(\[]*+(?:sorry,? )?(?:"""
    r"none|null|\{\}|no (?:search |relevant |matching )?(?:results?|match(?:es)?|hits|documents)"
    rf"|(?:(?:no|0|zero) {_THINGS} (?:(?:was|were|could be) )?(?:found|returned|retrieved|matched)"
    rf"|(?:(?:the |your )?(?:search|query) |i |we )?(?:found|returned) (?:no|0) {_THINGS}"
    rf"|(?:i |we )?(?:could not|couldn't|did not|didn't) find any {_THINGS}"
    r"|nothing (?:relevant )?(?:was )?found|no results(?= for ))"
    r"(?: (?:for|in|matching|about|on|that|your|the)\b(?:[^.,;\n]|\.(?=\S))*+)?"
    r""")(?:\. (?:please )?try [^.\d]*+)?[\s.!"')\]}]*+""",
    re.IGNORECASE,
)


def holds_evidence(text: str) -> bool:
    """False for blank text, and for a notice such as "No results found."."""
    if len(text) <= MAX_NOTICE_CHARACTERS and _NOTICE.fullmatch(text):
        return False
    return bool(text) and not text.isspace()


def merged(first: list[Context] | None, second: list[Context] | None) -> list[Context] | None:
    """Both, without the passages of the second that the first has. None if neither was logged."""
    if not first or not second:
        return first or (first if second is None else second)
    known = {" ".join(context.text.split()) for context in first}
    return first + [context for context in second if " ".join(context.text.split()) not in known]
