"""Tombstones for an erased question and answer, by which a later turn's copy of them is known.

Each names a scope, a question and an answer, all by hash. Words that other people use too get a
tombstone only for their own conversation.

In the erased turn's own conversation, a copy is the question with its answer; the question alone,
unless it is small talk; or a long answer that no other turn has. In a turn of another known user,
nothing is a copy. Elsewhere it takes a pair that is neither small talk nor another stored turn's,
or a question or answer telling enough to be known alone.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

from quality_pipeline.digests import digest
from quality_pipeline.records import Turn
from quality_pipeline.warehouse import tombstones

ANY = "any"  # in the place of a text's hash: whatever was said
NOTHING = "nothing"  # the question has no answer after it

_SHORTEST_QUOTE = 20
_SHORTEST_LONE_ANSWER = 40
_LONG_QUESTION, _LONG_ANSWER = 60, 120
_SHORT_REMARK = 12
_IDENTIFIER = re.compile(r"\d[\d -]{2,}\d|\w@\w")
_WORD = re.compile(r"\w+")
_SMALL_TALK = frozenset(
    _WORD.findall(
        """a afternoon again all alright and are bye can cheers cool day do else evening fine for
        good goodbye got great have hello help hey hi how i is it lot me morning much need nice no
        nothing ok okay perfect please question right s so sounds sure thank thanks that the there
        today very what who yes you your"""
    )
)

Scope = tuple[str | None, ...]


class Said(NamedTuple):
    """What a turn asked and answered, and whose it is."""

    question: str | None
    answer: str | None
    app: str | None
    session_id: str | None
    user_id: str | None

    @classmethod
    def of(cls, turn: Turn) -> "Said":
        return cls(turn.question, turn.answer, turn.app, turn.session_id, turn.user_id)


def text_hash(text: str | None) -> str:
    return digest("said", (text or "").split())


def is_small_talk(text: str) -> bool:
    is_short = len(text.strip()) <= _SHORT_REMARK and not _IDENTIFIER.search(text)
    return is_short or _SMALL_TALK.issuperset(_WORD.findall(text.lower()))


def exchange_tombstones(erased: Said, others: Sequence[Said]) -> set[str]:
    """`others` are the turns that stay, or at least those with the same question or answer."""
    question, answer = (erased.question or "").strip(), (erased.answer or "").strip()
    asked, answered = text_hash(question), text_hash(answer)
    near = _own_conversation(erased)
    in_conversation = _forms(erased, [o for o in others if near in _scopes(o)], is_near=True)
    # Elsewhere: the same user's turns and those of no known user; or all, if this one has none.
    far: list[Scope] = [("by", erased.user_id), ("by", None)] if erased.user_id else [("anyone",)]
    scoped = [*product(far, _forms(erased, others, is_near=False))]
    scoped += product([near], in_conversation) if near else ()
    found = {_tombstone(scope, *form) for scope, form in scoped}
    found |= {asked, answered} & {hashed for _, form in scoped for hashed in form}
    for name, text in (("question", question), ("answer", answer)):
        if text and all(getattr(other, name) != getattr(erased, name) for other in others):
            found.update(_quoted(text))
    return found


def possible_tombstones(later: Said, texts: set[str]) -> dict[str, tuple[str, str]]:
    """Each tombstone that could cover these erased texts in a turn, with the exchange it names."""
    forms = product({*texts, ANY}, {*texts, ANY, NOTHING})
    return {_tombstone(scope, *form): form for form in forms for scope in _scopes(later)}


def _forms(erased: Said, others: Sequence[Said], *, is_near: bool) -> Iterator[tuple[str, str]]:
    """The pairs of a question and an answer that, in a history, can only be the erased turn."""
    question, answer = (erased.question or "").strip(), (erased.answer or "").strip()
    asked, answered = text_hash(question), text_hash(answer)
    same_question = [other for other in others if other.question == erased.question]
    is_common = is_small_talk(question) and not _IDENTIFIER.search(answer)
    has_twin = any(other.answer == erased.answer for other in same_question)
    if question and answer and (is_near or not (is_common or has_twin)):
        yield asked, answered
    if not (same_question or is_small_talk(question)):
        is_telling = len(question) >= _LONG_QUESTION or _IDENTIFIER.search(question)
        yield asked, ANY if is_near or is_telling or not answer else NOTHING
    is_long = len(answer) >= (_SHORTEST_LONE_ANSWER if is_near else _LONG_ANSWER)
    # A reply that follows another has no question to be known by.
    stands_alone = is_long or (is_near and not question and not is_small_talk(answer))
    is_unique = all(other.answer != erased.answer for other in others)
    if stands_alone and (is_near or not is_common) and is_unique:
        yield ANY, answered


def _quoted(text: str) -> Iterator[str]:
    """The tombstone that finds the text in a line which could not be read as a record."""
    start = re.split(r'["\\\n\t]', text)[0].strip(" .\r")
    if len(start) >= _SHORTEST_QUOTE and not is_small_talk(start):
        yield tombstones.mention(start)


def _own_conversation(said: Said) -> Scope | None:
    if said.session_id:
        return "session", said.app, said.session_id
    return ("user", said.app, said.user_id) if said.user_id else None


def _scopes(said: Said) -> list[Scope]:
    own = [("session", said.app, said.session_id), ("user", said.app, said.user_id)]
    return [*(scope for scope in own if scope[-1]), ("by", said.user_id), ("anyone",)]


def _tombstone(scope: Scope, question: str, answer: str) -> str:
    return digest("exchange", scope, question, answer)
