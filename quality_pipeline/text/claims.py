"""Cuts an answer into claims: the sentences, clauses and list items that assert something.

Rules decide what asserts nothing. A classifier of word pairs, fitted on their labels, left out only
30% of such sentences.
"""

import re
from collections.abc import Iterator
from itertools import groupby

import msgspec

from quality_pipeline.text.answer_text import answer_text
from quality_pipeline.text.clauses import (
    ADMITS_GAP,
    ASKS,
    ASSERTS,
    POINTS_ELSEWHERE,
    Act,
    read_clauses,
)
from quality_pipeline.text.markup import Line, prose_lines
from quality_pipeline.text.sentences import split_sentences

BARE_REPLY = re.compile(
    r"(?:(?P<yes>yes|yeah|yep|correct|ja|oui|s[íìi]|sim|да|はい|是的?|对)"
    r"|no|nope|nein|non|não|nee|нет|いいえ|不是?)"
    r"(?:,? (?:it|you|they|we|there) (?:is|are|was|were|do|does|did|can|will|has|have|may|ca|wo)"
    r"(?: ?not|n['’]t)?)?\W{0,3}$",
    re.IGNORECASE,
)
_LONGEST_FILLER = 40
_EMPHATIC = re.compile(
    r"(?:(?:yes|no|indeed|exactly|definitely|absolutely|certainly|of course|right|not at all|not"
    r"|oh|yeah|me too|same here|that['’]s (?:it|all))"
    r"\b\W{0,3}){1,6}$",
    re.IGNORECASE,
)
_WORD_CHARACTER = re.compile(r"[^\W_]")
_DIGIT = re.compile(r"\d")
_LEAD_IN = re.compile(
    r"(?:\w{2,9}[,!] |based on [^,:]{1,60}, )?(?:here(?:['’]s| is| are)|below (?:is|are))\b"
    r"(?! the thing,)[^:]{0,200}(?::\s|:?$)",
    re.IGNORECASE,
)
_COUNTS_ITS_OWN = re.compile(
    r"(?=[\dpdso])(?:(?:passage|document|source|step|option)s? [\d, and&]{1,20}"
    r"|\b\d{1,3}[ -](?:\w+[ -]){0,2}?(?:words?|steps?|ways|tips"
    r"|things|reasons|options|points|types|methods|examples)\b)",
    re.IGNORECASE,
)
_STATES = re.compile(r"\d(?!\d*+[- ]digit)|\b(?:is|are|was|were|has|costs?|it's)\b")
_MOST_WANTED_WORDS = 16


class Said(msgspec.Struct, frozen=True, gc=False):
    """A stretch of a line that does one thing."""

    act: Act
    text: str
    line: Line
    start: int  # in the line's text


def split_claims(answer: str) -> list[str]:
    """The answer's assertions, in order, without markup or citation marks. Code is left out."""
    claims = [said.text for said in read_answer(answer_text(answer)) if said.act is ASSERTS]
    if len(claims) == 1 and BARE_REPLY.match(claims[0]):
        return claims  # alone, a "Yes" is all that the answer asserts
    return [claim for claim in claims if len(claim) > _LONGEST_FILLER or not _is_filler(claim)]


def read_answer(text: str) -> Iterator[Said]:
    """All that the answer says, in order, but for headings and what only leads into a list."""
    after_gap = wants_list = False
    for line in prose_lines(text):
        if wants_list := wants_list and line.is_item and _names_a_wanted_detail(line.text):
            yield Said(ASKS, line.text, line, 0)
            continue
        done = 0
        for sentence in split_sentences(line.text):
            start = line.text.index(sentence, done)
            done = start + len(sentence)
            for said in _read_sentence(sentence, line, start, after_gap):
                if said.act is ASSERTS:
                    after_gap = wants_list = False
                else:
                    after_gap = after_gap or said.act in (ADMITS_GAP, POINTS_ELSEWHERE)
                    wants_list = said.act is ASKS
                yield said


def _read_sentence(sentence: str, line: Line, start: int, after_gap: bool) -> Iterator[Said]:
    if (lead_in := _LEAD_IN.match(sentence)) and not _states_a_figure(lead_in[0]):
        rest = sentence[lead_in.end() :].lstrip()
        sentence, start = rest, start + len(sentence) - len(rest)
    if not (sentence[:1].isalnum() or _WORD_CHARACTER.search(sentence)):
        return
    is_bare = len(sentence) < _LONGEST_FILLER and BARE_REPLY.match(sentence)
    clauses = None if is_bare else read_clauses(sentence, after_gap=after_gap)
    if clauses is None:
        if not _only_leads_in(sentence):
            yield Said(ASSERTS, sentence, line, start)
        return
    for act, alike in groupby(clauses, lambda clause: clause.act):
        first, *others = alike
        text = sentence[first.start : (others[-1] if others else first).end]
        if act is not ASSERTS or not _only_leads_in(text):
            yield Said(act, text, line, start + first.start)


def _is_filler(claim: str) -> bool:
    return bool(BARE_REPLY.match(claim) or _EMPHATIC.match(claim))


def _names_a_wanted_detail(item: str) -> bool:
    return item.count(" ") < _MOST_WANTED_WORDS and not _STATES.search(item)


def _only_leads_in(text: str) -> bool:
    """Tells "Follow these 5 steps:" from "The plan costs $5 and includes:"."""
    if not text.endswith((":", "：")):
        return False
    return text.count(" ") < 5 or not _states_a_figure(text)


def _states_a_figure(lead_in: str) -> bool:
    return bool(_DIGIT.search(lead_in) and _DIGIT.search(_COUNTS_ITS_OWN.sub("", lead_in)))
