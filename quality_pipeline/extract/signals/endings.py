"""The conversation ends on a refusal, a failure or an empty reply.

A bare "Something went wrong" or "I didn't understand" counts too, and thanks or goodbyes after it
do not hide it. A hand-off does not count.
"""

from collections.abc import Collection, Sequence

from quality_pipeline.extract.signals.words import WORD
from quality_pipeline.records import Signal, Turn
from quality_pipeline.text.claims import read_answer
from quality_pipeline.text.clauses import Act
from quality_pipeline.text.wording.failures import ONLY_A_FAILURE
from quality_pipeline.text.wording.patterns import folded
from quality_pipeline.text.wording.questions import CLOSING_WORDS, LEAVES, THANKS

_LONGEST_FAREWELL = _LONGEST_FAILURE = 400  # characters


def ended_unanswered(turns: Sequence[Turn], handed_off: Collection[int]) -> Signal | None:
    """`handed_off` holds the places of the turns that did."""
    retried = None  # the question of the later reply
    for place in reversed(range(len(turns))):
        turn = turns[place]
        if place in handed_off:
            return None
        if not turn.is_synthesis or (turn.failure and retried and turn.question == retried):
            continue
        if turn.failure:
            return Signal("ended_unanswered", place)
        if place and _is_farewell(turn):
            retried = turn.question
            continue
        # A reply that the log lacks, or that could not be read, may have been a good one.
        is_blank = turn.parse_ok and not (turn.answer or "").strip()
        if turn.decision == "abstain" or is_blank:
            return Signal("ended_unanswered", place)
        answer = turn.answer or ""
        if len(answer) <= _LONGEST_FAILURE and ONLY_A_FAILURE.match(folded(answer)):
            return Signal("ended_unanswered", place, 0, len(answer))
        return None
    return None


def _is_farewell(turn: Turn) -> bool:
    """Whether the user only takes leave, and the bot only answers that."""
    question, answer = turn.question or "", turn.answer or ""
    if turn.tool_calls or "?" in question or max(len(question), len(answer)) > _LONGEST_FAREWELL:
        return False
    text = folded(question)
    words = WORD.findall(text)
    if not words or not CLOSING_WORDS.issuperset(words):
        return bool(LEAVES.match(text))
    # A bare "ok" or "no" may answer the bot's question, and get a real answer.
    return not THANKS.isdisjoint(words) or not any(
        said.act is Act.ASSERTS for said in read_answer(answer)
    )
