"""Whether a reply answers, abstains, or only asks something back.

A reply that is not an answer is never judged, so one assertion makes it an answer. The exception
is a reply that names some options and then asks which is meant.
"""

import re

from quality_pipeline.records import Decision
from quality_pipeline.text.claims import Said, read_answer
from quality_pipeline.text.clauses import TEAM_REFUSAL, Act
from quality_pipeline.text.wording.patterns import (
    FEW_WORDS,
    any_of,
    has_any,
    with_plain_apostrophes,
)

MAX_NON_ANSWER_CHARACTERS = 2000
MAX_IMPERSONAL_QUESTION_WORDS = 12
_LAST_WORDS = 200  # characters, in which a reply asks which is meant

_CLOSING = any_of(
    r"(?:any|some)thing (?:else|more)\b(?<!or something else)|any (?:other|more|further) questions"
    r"|(?:does|did) (?:that|this) help|let (?:me|us) know (?:if|how it|should)"
    r"|^let (?:me|us) know\W*$",
    r"algo más|autre chose|noch etwas|mais alguma|ada lagi|还有|他に",
)
# These carry a claim.
_RHETORICAL = any_of(
    r"did you know|you know that|^you know|have you heard|isn't it|(?:, right|you know)\W*$"
)
_SPEAKS_TO_USER = re.compile(
    r"\b(?:you|your|which|or|usted|su|tu|o|vous|votre|ou|sie|ihre?|du|oder|você|anda|atau)\b"
)
_ASKS_WHAT_IS_MEANT = any_of(
    r"\byou(?:'re| are| were)? (?:mean|meant|referring|refer to|(?:talking|asking|thinking"
    r"|enquiring"
    r"|inquiring) (?:about|of))\b|\byou (?:have|had) in mind",
    r"\b(?:be more specific|(?:clarify|specify) (?:which|what|whether))"
    r"|\bwhich .{0,30}\bappl(?:y|ies)\b",
    r"\bwhich .{0,40}(?:is (?:this|it)|are you (?:on|using|with)|do you (?:have|use|hold|own))\b",
    r"(?:se|te) refieres?|parlez-vous|voulez-vous dire|meinen sie|meinst du|se refere|指的是|どの"
    r"|どちら",
)
_ASKS_WHICH = re.compile(
    r"\b(?:which|what|where|who|cuál|quel\w*|lequel|laquelle|welche\w?|qual)\b|哪"
)
_EITHER = re.compile(r"(?:is|are|was|do|did) .{1,80} or ")
_NAMES_OPTIONS = any_of(
    r"\b(?:there(?:'s| is| are)|(?:we|you) (?:have|offer|run)|i (?:see|found|can see"
    rf"|can think of)) {FEW_WORDS}"
    r"(?:several|many|multiple|few|various|different|more than one|couple|two|three|four|\d)\b",
    r"\b(?:depends|could (?:be|mean|refer)|might (?:be|mean)|(?:may|can) (?:mean|refer))\b",
    r"\b(?:varios|varias|plusieurs|mehrere|vários|várias|depende|dépend)\b|多个|几种|多种",
)
# Unlike a question about their tastes, one about the user's case comes before an answer.
_ASKS_OF_THE_USER = any_of(
    r"\bare you (?:\w+ing|based|located|headed|on|in|with|after)\b(?! (?:forward|most))"
    r"|you're after",
    r"\b(?:have you got|do you (?:have|use|need)|did you|is (?:it|this|yours))\b",
    r"\b(?:cancel|change|modify|update|return|track|check|close|reschedule)\b",
)
_NUMBER = re.compile(r"\d[\w:.,-]*\w")
_MOST_NUMBERS = 4
# What was done or will be is no option.
_REPORTS = re.compile(
    r"\b(?:(?:i|we)(?:'ve| have)?|was|were|been|is now) (?:\w+ly )?(?:\w+ed|sent)\b"
    r"|\byou(?:'ll| will| get| receive)\b|\bthat what you\b"
)
_LISTS = (", ", " or ", " and ", "\n", "、")
_SIGNS_OF_ASKING = ("?", "？", "know which", "me which", "specify", "clarify")


class DecisionDetector:
    def __init__(self, refusals: tuple[str, ...] = ()) -> None:
        spaced = (map(re.escape, with_plain_apostrophes(phrase).split()) for phrase in refusals)
        patterns = sorted((r"\s+".join(words) for words in spaced), key=len, reverse=True)
        self._team_phrases = re.compile("|".join(patterns), re.IGNORECASE) if patterns else None

    def detect(self, answer: str) -> Decision | None:
        if not answer or answer.isspace():
            return None
        if len(answer) > MAX_NON_ANSWER_CHARACTERS:
            return "answer"
        if self._team_phrases:
            answer = self._team_phrases.sub(_mark_team_phrase, with_plain_apostrophes(answer))
        may_ask = has_any(answer[-_LAST_WORDS:], _SIGNS_OF_ASKING)
        stretches = []
        for said in read_answer(answer):
            if said.act is Act.ASSERTS and not may_ask:  # in most replies, the first
                return "answer"
            stretches.append(said)
        return _decision(stretches, answer)


def _decision(stretches: list[Said], answer: str) -> Decision:
    acts = {said.act for said in stretches}
    questions = [
        with_plain_apostrophes(said.text).lower() for said in stretches if said.act is Act.ASKS
    ]
    if any(map(_carries_a_claim, questions)):
        return "answer"
    questions = [text for text in questions if not _CLOSING.search(text)]
    if Act.ASSERTS in acts:
        return "clarify" if questions and _asks_which_option(questions[-1], answer) else "answer"
    if Act.ADMITS_GAP in acts:
        return "abstain"
    return "clarify" if questions else "answer"


def _asks_which_option(question: str, answer: str) -> bool:
    """ "Which one do you like best?" after a list is an answer with a follow-up."""
    text = with_plain_apostrophes(answer).lower()
    names_options = bool(_NAMES_OPTIONS.search(text, 0, _LAST_WORDS))
    has_list = names_options or any(mark in text for mark in _LISTS)
    if not names_options and _REPORTS.search(text):
        return False
    if _ASKS_WHAT_IS_MEANT.search(question):
        return has_list
    if len(_NUMBER.findall(text)) > _MOST_NUMBERS:  # options with their details are an answer
        return False
    is_needed = names_options or (has_list and bool(_ASKS_OF_THE_USER.search(question)))
    is_open = _ASKS_WHICH.search(question) or (names_options and _EITHER.match(question))
    return is_needed and bool(is_open)


def _carries_a_claim(question: str) -> bool:
    is_long = question.count(" ") >= MAX_IMPERSONAL_QUESTION_WORDS and question.endswith("?")
    return bool(_RHETORICAL.search(question)) or (is_long and not _SPEAKS_TO_USER.search(question))


def _mark_team_phrase(found: re.Match[str]) -> str:
    return TEAM_REFUSAL + ("." if found[0].endswith((".", "!", "?")) else "")
