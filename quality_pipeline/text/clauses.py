"""What each clause of a sentence does: assert, admit a gap, ask, or only keep the talk going."""

import re
from enum import Enum, auto
from typing import NamedTuple

from quality_pipeline.text.wording import gaps
from quality_pipeline.text.wording.patterns import any_of, folded, has_any, word_set
from quality_pipeline.text.wording.requests import AROUND_QUESTION, POINTER, REFERRAL, REQUEST
from quality_pipeline.text.wording.small_talk import FEELINGS, ROLE, WARM_WORDS, is_small_talk

TEAM_REFUSAL = "ǂ"  # a letter that stands in for a phrase of `markers.refusals`
_LONGEST_READ = 600  # characters; a longer sentence is no courtesy
_MOST_FRAGMENT_WORDS = 3
_MOST_FRAGMENT_IDEOGRAPHS = 5


class Act(Enum):
    ASSERTS = auto()
    ADMITS_GAP = auto()
    ASKS = auto()
    POINTS_ELSEWHERE = auto()  # "Please contact support"
    SMALL_TALK = auto()
    SETS_SCENE = auto()  # does what its sentence does: "To get started,"


# Looking a member up on its class is slow, and these are compared for every clause.
ASSERTS, ADMITS_GAP, ASKS = Act.ASSERTS, Act.ADMITS_GAP, Act.ASKS
POINTS_ELSEWHERE, SMALL_TALK, SETS_SCENE = Act.POINTS_ELSEWHERE, Act.SMALL_TALK, Act.SETS_SCENE


class Clause(NamedTuple):
    act: Act
    start: int
    end: int


_WORD = re.compile(r"[\w']+")
_BREAK = re.compile(
    r"(?=[ ,;:—，、：；但不がした])(?:"  # how each one starts, which rules out most places at once
    r"(?P<contrast>(?:[,;]? (?:but|however|although|though|yet|except|other than|only that|pero"
    r"|sin embargo|(?<=, )mais|cependant|aber|jedoch|mas|porém|tetapi|tapi|namun)\b,? |; "
    r"|，?(?:但是?|不过|不過)|が、|しかし|ただし|；))"
    r"|(?P<joined>(?<=\d), (?=\d)|, \w+ly, )"
    r"|(?:[,:] | [-–—]{1,2} |[—，、：])(?:(?:and|so|as(?= the )) )?| \((?=[^()]*+\)?\W?$)"
    r"| (?=(?:because|since|as it|due to) )"
    r"|(?<!just) (?:and|so|und) (?=(?:i|it|we|you|they|there|ich|(?:your|the) \w+ \w+(?:ed|s))\b"
    r"|\w+ (?:is|are|costs?"
    r"|takes?) \w))"
)
_DECORATION = ' \t.!;,:。！；，、：*_#>"“”¡-•()…'
_SOURCE_NUMBER = re.compile(r"(?:passage|document|source)s? \d+|\d+[- ](?:digit|character)|100%")
_FIGURE = re.compile(r"\d(?:(?<![\w#-]\d)|%)")
_VERB = re.compile(
    r"\b(?:is|are|was|were|has|have|had|will|must|can|cannot|should|does|costs?|takes?|includes?"
    r"|means|\w+n't|(?:it|that|there)'s|\w+'(?:re|ve|ll))\b"
)
_SUBJECT = re.compile(r"(?:i|we|you|it|they|he|she|there|remember|note|no \w+mos|nous|wir) \w")
_NOUN_PHRASE = re.compile(
    r"(?:the|your|our|this|that|all|most) (?:(?:[\w'-]+ ){1,3}\w+(?:s|ed)\b|(?:\S+ ){4})"
)
_IDEOGRAPH = re.compile(r"[\u3040-\u30ff\u4e00-\u9fff]")
_SCENE = any_of(
    r"(?:if|should you|to|in order|in|for|before|once|after|when|whenever|while|as|about|regarding"
    r"|based|according|given|with|without|on|of|from|at|by|like|since|just so|so that|so i|however"
    r"|otherwise|additionally|also|first|now|meanwhile|alternatively|next|finally|note|answer"
    r"|si|según|con|basándome|d'après|selon|sur la base|laut|anhand|auf|wenn|falls|com|de acordo|se"
    r"|berdasarkan|um|sobre|para|pour|untuk|por favor|dazu)\b",
    r"根[据據]|基[于於]|[关關][于於]|如|为了|.{0,30}(?:では|には|については|ため|ので)$",
)
_CONNECTIVES = word_set("yes well however also unfortunately regrettably sadly oh")
_CONDITION = re.compile(
    r"(?:if|should you|to|in order|once|when|whenever|before|after|while|just so|so that|so i|si"
    r"|wenn|falls|se)\b"
)
# It goes on naming what is unknown or wanted.
_MORE_OF_THE_SAME = any_of(
    r"(?:if|or|nor|whether|what|which(?! (?:means|is|was|costs?))|how|when|where|why|such as"
    r"|including"
    r"|especially|e\.g|i\.e|rather|not an?|ob|wie|wann|was|welche\w*|wo|dass)\b"
)
_THEY_MAY = re.compile(
    r"(?:as |since |because )?(?:they|who) (?:may|might|can|could|will|should)\b"
)
_GUESS = re.compile(r"(?:probably|maybe|perhaps|possibly|(?:most )?likely|i think|i guess) \w")
_QUESTION_WORD = re.compile(
    r"(?:(?:and|but|or|so|also) )?(?:(?:is|are|was|were|do|does|did|can|could|would|will|shall"
    r"|should|may|have|has|what|which|how|when|where|who|why)(?:n't|'s)?\b(?! means)"
    r"|any(?:thing)? |want |need |you mean|(?:ok(?:ay)?|right|correct|alright|sounds? good)\?)"
    r"|¿|.{0,20}(?:请问|[吗呢]|[您你]是)"
)
_WISH = re.compile(
    r"\b(?:if|should|whenever) (?:you(?:'d| would)? (?:like|want|wish|prefer|need)|that(?:'s| is"
    r"| would)"
    r"|it(?: would)? help|so\b|needed|helpful|necessary)"
)
_I_CAN = re.compile(r"(?:then )?(?:i|we)(?: can| could|'ll| will|'d| would)\b(?! (?:only|not))")
_I_WILL = re.compile(
    r"i(?:'ll| will| can) (?:be \w+ing|draft|write|show|put together|send over|share)\b"
)
_I_CAN_DO = re.compile(
    r"i (?:can|could) (?!(?:\w+ly |also )?(?:only|not|confirm|see|tell|say|assure|offer|give"
    r"|promise"
    r"|guarantee|refund|waive|approve|credit)\b).*\b(?:you|your)\b"
)
# To offer money or a favour is to promise it. To offer help with one is not.
_GRANTS = re.compile(
    r"refund|waiv|for free|free of charge|upgrade you|discount|voucher|compensat|reimburs"
    r"|credit you"
    r"|eligible|entitled|qualify"
)
_ONLY_ATTENDS = re.compile(
    r"help|assist|check|look|explain|walk|guide|question|sorry|apolog|thank|understand|hope|ask"
    r"|whether|\bif\b|frustrat|disappoint|let me|review"
)
_OWN_NAME = re.compile(
    r"(?:I['’]m|I am|This is|It['’]s|Meet|Dear(?: M\w{1,2}\.?)?|They call me"
    r"|You['’]re \w+ing (?:with|to))"
    r" [A-Z]\w+(?: (?:from|at|with) .{1,30})?$|[A-Z]\w+ here$"
)

# A sentence with none of these words asserts, which spares most sentences every pattern.
_CUE_WORDS = (FEELINGS - word_set("rough shock concerning tough")) | word_set(
    "i i'm i'd i'll i've me my we're we'd us please kindly thanks thank sorry apologies apologize "
    "apologise welcome glad happy pleasure hope luck hello hi hey appreciate wanted hesitate "
    "nobody "
    "assistance assist feel sounds chatting speaking talking reached assistant bot rephrase "
    "recommended advisable consult "
    "contacting gracias lamento siento sentimos disculpe espero entiendo comprendo soy gusto estoy "
    "déjame dude dudes favor puedo hola necesito perdón claro saludos merci je j'espère n'hésitez "
    "désolé désolée bonjour veuillez bonne moi dank danke ich mir gerne bitte hallo leider "
    "obrigado "
    "obrigada sinto desculpe posso sou olá entendo grazie dispiace ciao prego bedankt maaf mohon "
    "tolong halo momento gern disposição journée"
)
_OPENING_WORDS = word_set(
    "we have good best enjoy describe reply safe that's go just feel meet pick let's here's below "
    "wishing dear is do did are it's totally what don't send try much congratulations fingers "
    "hang checking searching looking okay, sure,"
)
_ENDINGS = (" chat.", " helpful.", " fun.", " below.", " here.", " moment.", " above.")
_SHORT = 12  # words; in so few, any warm word is a cue
_OTHER_SCRIPT = re.compile(r"[\u0400-\u1fff\u3000-\ud7ff]")


def _as_written(words: frozenset[str]) -> frozenset[str]:
    """With the signs that may cling to them, since splitting at spaces is much the fastest way."""
    return frozenset(
        f"{a}{word}{z}" for word in words for a in ("", "(", "¡") for z in ("", *",.!:;)")
    )


_CUES, _WARM_CUES = (
    _as_written(_CUE_WORDS),
    _as_written(
        WARM_WORDS
        | {"true", "wrong", "depends", "also", "here", "moment", "imprecise", "incorrect"}
    ),
)
_NEGATIONS = _as_written(gaps.NEGATIONS)


def read_clauses(sentence: str, *, after_gap: bool = False) -> list[Clause] | None:
    """The clauses in order; None if the whole sentence asserts."""
    text = folded(sentence)
    is_question = text.rstrip("\"'”)」』 !*")[-1:] in ("?", "？", "؟")
    if not is_question and (len(text) > _LONGEST_READ or not (after_gap or _has_cue(text))):
        return None
    clauses: list[Clause] = []
    leading = None  # the act of the nearest clause that has one of its own
    is_after_word = False  # that clause is only a word or two, such as "Sure"
    for start, end, is_contrast in _parts(text):
        part = text[start:end].strip(_DECORATION)
        if is_question and leading is ASKS and not is_contrast:
            clauses.append(Clause(leading, start, end))
            continue
        act = _own_act(part, text, is_question=is_question, after_gap=after_gap)
        if act is None and _OWN_NAME.match(sentence[start:end].strip(_DECORATION)):
            act = SMALL_TALK
        if act is None:
            act = _act_in_place(part, None if is_contrast else leading, is_after_word)
        if act is not SETS_SCENE:
            is_after_word = part.count(" ") < 3 and (is_after_word or act is not leading)
            leading = act
        after_gap = after_gap or act is ADMITS_GAP
        clauses.append(Clause(act, start, end))
    return _settled(clauses, text, is_question)


def _has_cue(text: str) -> bool:
    words = text.split()
    if not words or not _CUES.isdisjoint(words) or words[0] in _OPENING_WORDS:
        return True
    if len(words) <= _SHORT and not _WARM_CUES.isdisjoint(words):
        return True
    if not text.isascii() and (TEAM_REFUSAL in text or _OTHER_SCRIPT.search(text)):
        return True
    if "n't" in text or not _NEGATIONS.isdisjoint(words):
        return len(words) < 6 or has_any(text, gaps.HINTS)
    return text.endswith(_ENDINGS) or "would help" in text or "here are" in text


def _parts(text: str) -> list[tuple[int, int, bool]]:
    """Each part's start and end, and whether a word such as "but" leads to it."""
    parts, start, is_contrast = [], 0, False
    for found in _BREAK.finditer(text, 0, _LONGEST_READ):
        if not found["joined"]:
            parts.append((start, found.start(), is_contrast))
            start, is_contrast = found.end(), bool(found["contrast"])
    return [*parts, (start, len(text), is_contrast)]


def _own_act(part: str, sentence: str, *, is_question: bool, after_gap: bool) -> Act | None:
    """What the part's wording says that it does, wherever it stands."""
    words = _WORD.findall(part)
    if TEAM_REFUSAL in part:
        return ADMITS_GAP
    if not words or part in _CONNECTIVES:
        return SETS_SCENE
    if AROUND_QUESTION.match(part):
        return SMALL_TALK
    if gaps.admits_gap(part, words):
        return ADMITS_GAP
    if is_question and _QUESTION_WORD.match(part):
        return ASKS
    if _has_figure(part):  # a telephone number or a deadline can be made up
        return ASKS if is_question and REQUEST.match(part) else None
    if REQUEST.match(part):
        return ASKS
    if gaps.DECLINES.match(part):
        return ADMITS_GAP
    if (after_gap and POINTER.match(part)) or REFERRAL.match(part):
        return POINTS_ELSEWHERE
    if _GRANTS.search(part) and not _ONLY_ATTENDS.search(part):
        return None
    is_offer = _I_CAN.match(part) and (_I_CAN_DO.match(part) or _WISH.search(sentence))
    return SMALL_TALK if is_offer or is_small_talk(part, words) else None


def _act_in_place(part: str, leading: Act | None, is_after_word: bool) -> Act:
    """A part with no telling words asserts if it can stand alone, or goes with its neighbour."""
    if leading is ASSERTS:
        return leading
    if leading is ADMITS_GAP and part.startswith("due to"):
        return leading
    if leading is SMALL_TALK and is_after_word and not ROLE.match(part):
        leading = None if part.count(" ") > 1 or _has_figure(part) else leading  # else a name
    if leading and _MORE_OF_THE_SAME.match(part) and not _has_figure(part):
        return leading
    if leading is POINTS_ELSEWHERE and _THEY_MAY.match(part):
        return leading
    is_scene = _CONDITION.match(part) or (not _VERB.search(part) and part.count(" ") < 12)
    if is_scene and _SCENE.match(part):
        return SETS_SCENE
    if leading is None:
        return ASSERTS
    if (
        leading is SMALL_TALK
        and (_I_WILL.match(part) or ROLE.match(part))
        and not _has_figure(part)
    ):
        return leading
    if _VERB.search(part) or _SUBJECT.match(part) or _GUESS.match(part):
        return ASSERTS
    if leading is ASKS:  # the rest of a list of what is wanted
        return leading
    is_long = part.count(" ") >= _MOST_FRAGMENT_WORDS and (
        leading is ADMITS_GAP
        or part.count(" ") > 6
        or not part.isascii()
        or _NOUN_PHRASE.match(part)
    )
    is_long = is_long or len(_IDEOGRAPH.findall(part)) > _MOST_FRAGMENT_IDEOGRAPHS
    return ASSERTS if is_long or _has_figure(part) else leading


def _settled(clauses: list[Clause], text: str, is_question: bool) -> list[Clause] | None:
    """Gives scenes, and fragments such as a name, the act of the clause that they lead to."""
    acts = [clause.act for clause in clauses]
    if is_question and ASKS not in acts:
        return [Clause(ASKS, 0, len(text))]
    if all(text[start:end].strip(_DECORATION) in _CONNECTIVES for _, start, end in clauses):
        return [Clause(SMALL_TALK, 0, len(text))]
    if acts.count(ASSERTS) + acts.count(SETS_SCENE) == len(acts):
        return None
    following = None
    for place, (act, start, end) in reversed([*enumerate(clauses)]):
        if act is SETS_SCENE or (following and place == 0 and _is_fragment(text[start:end], act)):
            act = following or next(a for a in reversed(acts[:place]) if a is not SETS_SCENE)
            clauses[place] = Clause(act, start, end)
        following = act
    return clauses


def _is_fragment(part: str, act: Act) -> bool:
    is_short = part.count(" ") < 2 and len(_IDEOGRAPH.findall(part)) <= _MOST_FRAGMENT_IDEOGRAPHS
    return act is ASSERTS and is_short and not _has_figure(part) and not _VERB.search(part)


def _has_figure(part: str) -> bool:
    return bool(_FIGURE.search(part) and _FIGURE.search(_SOURCE_NUMBER.sub("", part)))
