"""The user asks for a person, or takes up the offer of one."""

from quality_pipeline.extract.signals.user_messages import UserMessage
from quality_pipeline.extract.signals.words import cues, has_cue, sentence_around
from quality_pipeline.records import Signal
from quality_pipeline.text.wording import complaints
from quality_pipeline.text.wording.handoffs import OFFERS_A_PERSON
from quality_pipeline.text.wording.patterns import folded

_CUES = cues(
    "speak speaking talk talking chat chatting transfer transferred connect connected put pass "
    "switch forward hand direct route escalate human person people agent representative rep "
    "operator supervisor manager support customer someone somebody hablar falar parlare pasame "
    "comunicarme parler sprechen reden verbinden"
)
_LEAD = 60  # characters before a request, in which it may be denied
_CLOSE = 300  # characters at a reply's end, in which an offer is what "yes" answers


def asked_for_human(message: UserMessage) -> Signal | None:
    if (place := _request(message)) is None:
        return None
    return Signal("asked_for_human", message.turn, *sentence_around(message.raw, place))


def _request(message: UserMessage) -> int | None:
    text, reply = message.text, message.last_reply
    if reply and complaints.AGREES.match(text):
        offer = OFFERS_A_PERSON.search(close := folded(reply[-_CLOSE:]))
        is_only_choice = offer and " or " not in close and close.count("?") < 2
        if is_only_choice and len(text) < _LEAD and not complaints.POLITE_NO.search(text):
            return 0
    return request_in(text)


def request_in(text: str) -> int | None:
    """Where folded text asks for a person, whatever came before it."""
    if text.isascii() and not has_cue(text, _CUES):
        return None
    for found in complaints.ASKS_FOR_PERSON.finditer(text):
        if not complaints.NO_REQUEST.search(text, max(found.start() - _LEAD, 0), found.start()):
            return found.start()
    if foreign := complaints.FOREIGN_ASKS_FOR_PERSON.search(text):
        is_denied = any(map(text[: foreign.start()].__contains__, ("no quiero", "não", " pas ")))
        return None if is_denied else foreign.start()
    return 0 if complaints.ONLY_NAMES_A_PERSON.match(text) else None
