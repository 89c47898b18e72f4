"""The user objects to the last reply, doubts it, or says that they meant something else.

A "No" that answers the bot's question does not count, and neither does a complaint in reply to its
greeting.
"""

from quality_pipeline.extract.signals.user_messages import UserMessage
from quality_pipeline.extract.signals.words import cues, has_cue, sentence_around
from quality_pipeline.records import Signal
from quality_pipeline.text.wording import complaints
from quality_pipeline.text.wording.patterns import folded

_CUES = cues(complaints.OBJECTION_WORDS)
_OPENING = 30  # characters
_LEAD = 50  # characters before an objection, in which it may be only supposed


def pushback(message: UserMessage) -> Signal | None:
    if message.last_reply is None or (place := _objection(message)) is None:
        return None
    if complaints.ONLY_GREETS.match(folded(message.last_reply)):
        return None
    return Signal("pushback", message.turn, *sentence_around(message.raw, place))


def _objection(message: UserMessage) -> int | None:
    """A place within its words."""
    text = message.text
    may_object = has_cue(message.raw, _CUES) or not text.isascii()
    for found in complaints.OBJECTION.finditer(text) if may_object else ():
        if found.start() > _OPENING and not complaints.ABOUT_THE_REPLY.search(found[0]):
            continue
        if not complaints.SUPPOSES.search(text, max(found.start() - _LEAD, 0), found.start()):
            return found.start()
    if opening := complaints.OPENING_OBJECTION.search(text, 0, 2 * _OPENING):
        return len(text[: opening.end()].rstrip()) - 1
    if not text.isascii() and (foreign := complaints.IDEOGRAPHIC_OBJECTION.search(text)):
        return foreign.start()
    if complaints.PLAIN_NO.match(text) and not complaints.POLITE_NO.search(text):
        return None if complaints.INVITES_AN_ANSWER.search(folded(message.last_reply or "")) else 0
    return None
