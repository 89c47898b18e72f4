"""The bot passes the conversation to a person, by a tool or in its own words.

An offer, a failed call, or one bot passing to another does not count.
"""

from collections.abc import Iterator, Sequence

from quality_pipeline.extract.signals.tools import has_failed, tool_of
from quality_pipeline.extract.signals.words import cue_words, cues, has_cue, sentences_of
from quality_pipeline.records import Signal, Turn
from quality_pipeline.text.wording import handoffs as wording
from quality_pipeline.text.wording.patterns import folded, has_any

_VERBS, _WHOM = cues(wording.HANDOFF_VERBS), cues(wording.HANDOFF_OBJECTS)


def handoffs(turns: Sequence[Turn]) -> Iterator[Signal]:
    """A hand-off that is announced in one turn and made in the next counts once."""
    last = None
    for place, turn in enumerate(turns):
        signal = _handoff(turn, place)
        if last and not (signal and signal.tool and not last.tool):
            yield last
        last = signal
    if last:
        yield last


def _handoff(turn: Turn, place: int) -> Signal | None:
    calls = [call for call in turn.tool_calls if tool_of(call).role == "hands_off"]
    span = _announcement(turn.answer) if turn.is_synthesis and turn.answer else None
    tool = next((call.name for call in calls if not has_failed(call)), None)
    if not (tool if calls else span):
        return None
    start, end = span or (None, None)
    return Signal("handed_off", place, start, end, tool)


def _announcement(answer: str) -> tuple[int, int] | None:
    if not has_cue(answer, _VERBS) or not has_cue(answer, _WHOM):
        has_phrase = has_any(answer, wording.HANDOFF_PHRASES) and b"will" in cue_words(answer)
        if not (has_phrase or has_any(answer, wording.IDEOGRAPHIC_HANDOFF_PHRASES)):
            return None
    text = folded(answer)
    for start, end in sentences_of(answer):
        sentence = text[start:end].replace("*", "")
        if not has_cue(sentence, _VERBS) and " will " not in sentence and sentence.isascii():
            continue
        says_so = wording.HANDS_OFF.search(sentence) or wording.IDEOGRAPHIC_HANDS_OFF.search(
            sentence
        )
        if says_so and not wording.ONLY_OFFERS.search(sentence):
            return start, end
    return None
