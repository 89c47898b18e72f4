"""The places where a reply says that something was done."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Literal, NamedTuple

from quality_pipeline.extract.signals.words import WORD, cue_words, cues, has_cue, sentences_of
from quality_pipeline.text.wording import action_frames as frames
from quality_pipeline.text.wording import actions
from quality_pipeline.text.wording.actions import Kind
from quality_pipeline.text.wording.patterns import any_of, folded, has_any

# "I've sent", "I sent", "we sent", "it has been sent", "it was sent", "it is sent", "Sent!"
Form = Literal["i_have", "i_did", "we", "has_been", "was", "is", "headline"]

_CUES = cues(" ".join([*actions.DONE, *actions.FOREIGN_DONE, frames.FRAME_WORDS]))
_WORDS = frozenset({*actions.DONE, *actions.VERBS, *actions.ACTION_NOUNS})
_MAY_GO_THROUGH = frozenset({*actions.ACTION_NOUNS, "request", "order"})
_FOREIGN_CUES = cues(" ".join(actions.FOREIGN_DONE))
_IDEOGRAPHIC_CUES = ("已", "ました")
_LEADS = cues(f"i we ve have been was were is are s re and gone has went {frames.ADVERB_WORDS}")
_PERSONS = cues("i we your you successfully")
_REACH = 16  # words
_MOST_CLAIMS = 50
_LEAD = 70  # characters before a verb, in which its frame is
_LONGEST_LIST = 600
_SUBJECT_START = any_of(r"[,;:—–] (?:and )?| and (?=the |your |an? |it |\w+ \w+ \w*s\b)")
_LIST_ITEMS = any_of(r"(?:\s{1,9}(?:[-•]|\d+[.)]| ) ?[^\n]*)+")


class Claim(NamedTuple):
    start: int
    end: int
    form: Form
    verb: str
    kind: Kind
    subject: str  # or, of "I have sent", the object
    clause: str  # with the list that it leads to
    sentence: str


def may_claim(text: str) -> bool:
    if has_cue(text, _CUES):
        return True
    return not text.isascii() and has_any(text, _IDEOGRAPHIC_CUES)


def may_claim_in_person(text: str) -> bool:
    """Whether such a verb may come in a frame with "I" or "your", as few do in an article."""
    words = cue_words(text)
    for verb in _CUES.intersection(words):
        if verb in _FOREIGN_CUES:
            return True
        place = -1
        for _ in range(words.count(verb)):
            place = words.index(verb, place + 1)
            is_framed = words[place - 1] in _LEADS
            if is_framed and not _PERSONS.isdisjoint(words[max(place - _REACH, 0) : place]):
                return True
    return not text.isascii() and has_any(text, _IDEOGRAPHIC_CUES)


def action_claims(answer: str) -> list[Claim]:
    """In order, with the words of each in lower case. Whether it is true is not asked here."""
    return list(islice(_claims(answer), _MOST_CLAIMS)) if may_claim(answer) else []


def _claims(answer: str) -> Iterator[Claim]:
    text = folded(answer)
    if draft := frames.DRAFT.search(text):
        text = text[: draft.start()]
    quotes = [found.span() for found in frames.QUOTED.finditer(text)][::-1]
    if text.lstrip().startswith(("{", "```json")):  # JSON mode, in which all is quoted
        quotes = []
    for start, end in sentences_of(answer[: len(text)]):
        if not may_claim(text[start:end]):
            continue

        sentence = text[start:end]
        while quotes and quotes[-1][1] <= start:
            quotes.pop()
        for opens, closes in reversed(quotes):
            if opens >= end:
                break
            if " " in text[opens:closes][:300]:  # else a name or an id
                opens, closes = max(opens - start, 0), min(closes, end) - start
                sentence = sentence[:opens] + "…" * (closes - opens) + sentence[closes:]
        sentence = " ".join(sentence.replace("*", "").replace("`", "").split())
        listed = sentence.endswith(":") and _LIST_ITEMS.match(text, end, end + _LONGEST_LIST)
        items = listed[0].replace("*", "").split("\n") if listed else []
        done = "\n".join(item for item in items if not frames.UNDONE_ITEM.search(item))
        for form, verb, kind, subject, clause in _in_sentence(sentence):
            yield Claim(start, end, form, verb, kind, subject, clause + done, sentence)


class _Verb(NamedTuple):
    clause_start: int
    frame_start: int
    word: re.Match[str]
    form: Form
    kind: Kind


def _in_sentence(sentence: str) -> Iterator[tuple[Form, str, Kind, str, str]]:
    if sentence.rstrip("\"') ").endswith(("?", "？")):
        statement = frames.BEFORE_A_QUESTION.match(sentence)
        sentence = statement[0] if statement else ""
    if frames.CONDITION.match(sentence) and "i've" not in sentence and "i have" not in sentence:
        return
    verbs: list[_Verb] = []
    for word in WORD.finditer(sentence):
        if word[0] in _WORDS and (verb := _verb_at(word, sentence, verbs[-1] if verbs else None)):
            verbs.append(verb)
    for place, verb in enumerate(verbs):
        end = verbs[place + 1].clause_start if place + 1 < len(verbs) else len(sentence)
        after = sentence[verb.word.end() : end]
        subject = sentence[verb.clause_start : verb.frame_start]
        is_passive = verb.form in ("has_been", "was", "is")
        if is_passive and (frames.RELATIVE.search(subject) or frames.BY_ANOTHER.match(after)):
            continue
        if next_clause := frames.NEXT_CLAUSE.search(after):
            after, end = after[: next_clause.start()], verb.word.end() + next_clause.start()
        if frames.NOT_NOW.search(after):
            continue
        is_now = "now" in sentence[verb.frame_start : verb.word.start()]
        if verb.form == "is" and not is_now and frames.AS_A_RULE.search(after):
            continue
        if not is_passive and not (verb.form == "headline" and subject):
            subject = after
        is_hand_off = verb.word[0] == "transferred" and "you" in WORD.findall(subject)[:1]
        kind = "escalate" if is_hand_off else verb.kind
        yield verb.form, verb.word[0], kind, subject, sentence[verb.clause_start : end]
    if not verbs:
        yield from _in_other_languages(sentence)


def _verb_at(word: re.Match[str], sentence: str, last: _Verb | None) -> _Verb | None:
    start = word.start()
    lead = max(start - _LEAD, 0)
    kind = actions.DONE.get(word[0])
    form: Form
    if word[0] in actions.VERBS and sentence.endswith(" to ", 0, start):
        frame = frames.MANAGED_TO.search(sentence, lead, word.end())
        if not frame or frame.end() != word.end():
            return None
        kind, form = actions.VERBS[word[0]], "i_have"
    elif word[0] in _MAY_GO_THROUGH and frames.WENT_THROUGH.match(sentence, word.end()):
        return _asserted(_Verb(0, word.end(), word, "has_been", "finish"), sentence, last)
    elif not kind or frames.IDIOM.match(sentence, start):
        return None
    elif frame := frames.BY_ME.search(sentence, lead, start):
        form = "we" if frame["who"] == "we" else "i_have" if frame["perfect"] else "i_did"
    elif frame := frames.TO_IT.search(sentence, lead, start):
        form = "has_been" if frame["perfect"] else "was" if frame["past"] else "is"
    elif last and (frame := frames.AND_ALSO.search(sentence, lead, start)):
        is_mine = last.form in ("i_have", "i_did", "we")
        if not (frames.OBJECT.match(sentence, word.end()) if is_mine else "and" in frame[0]):
            return None
        return _asserted(_Verb(0, frame.start(), word, last.form, kind), sentence, last, start)
    elif sentence.endswith(" and ", 0, start) and frames.I_DID_BEFORE.search(sentence, 0, start):
        if not frames.OBJECT.match(sentence, word.end()):
            return None
        return _asserted(_Verb(0, start, word, "i_did", kind), sentence, last)
    elif start < _LEAD and (frame := frames.HEADLINE.match(sentence, 0, start)):
        follows: object = frames.AFTER_HEADLINE.match(sentence, word.end())
        if not frame["subject"]:
            follows = follows or "success" in frame[0] or frames.OBJECT.match(sentence, word.end())
        elif actions.RECORDS.isdisjoint(frame["subject"].split()[:2]) or " be " in frame[0]:
            return None
        if not follows or word[0] in actions.VERBS:  # "Set the alarm" is an instruction
            return None
        verb = _Verb(0, frame.end("subject"), word, "headline", kind)
        return _asserted(verb, sentence, last, frame.start("subject"))
    else:
        return None
    return _asserted(_Verb(0, frame.start(), word, form, kind), sentence, last)


def _asserted(
    verb: _Verb, sentence: str, last: _Verb | None, clause_start: int | None = None
) -> _Verb | None:
    """The verb with its clause's start, unless it is denied, supposed or reported."""
    start = last.word.end() if last else 0
    for mark in frames.NEW_CLAUSE.finditer(sentence, start, verb.word.start()):
        is_aside = mark[0] == "(" and ")" in sentence[mark.end() : verb.frame_start]
        start = start if is_aside or mark.end() > verb.frame_start else mark.end()
    if frames.NOT_ASSERTED.search(sentence, start, verb.frame_start):
        return None
    if clause_start is None and verb.form in ("i_have", "i_did", "we"):
        clause_start = verb.frame_start
    elif clause_start is None and last:
        marks = [*_SUBJECT_START.finditer(sentence, last.word.end(), verb.frame_start)]
        clause_start = marks[-1].end() if marks else start
    return verb._replace(clause_start=clause_start or 0)


def _in_other_languages(sentence: str) -> Iterator[tuple[Form, str, Kind, str, str]]:
    if found := frames.IDEOGRAPHIC_CLAIM.search(sentence):
        verb = found[1] or found[2]
        yield "has_been", verb, actions.FOREIGN_DONE[verb], "your", sentence
        return
    verb = next((word for word in WORD.findall(sentence) if word in actions.FOREIGN_DONE), "")
    is_framed = verb and frames.FOREIGN_FRAME.search(sentence)
    if is_framed and not frames.FOREIGN_NOT_ASSERTED.search(sentence):
        yield "has_been", verb, actions.FOREIGN_DONE[verb], "your", sentence
