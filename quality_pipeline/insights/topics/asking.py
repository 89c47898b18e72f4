"""Tells a question that stands alone from a follow-up, and both from small talk."""

import re
from typing import Literal

from quality_pipeline.insights.topics.words import EMPTY_WORDS, is_code, is_number, plain, words_of
from quality_pipeline.text.wording.patterns import any_of, folded, word_set
from quality_pipeline.text.wording.questions import KINDS, LEAVES, POINTERS, THANKS

Kind = Literal["question", "follow_up", "small_talk"]

_LONGEST_SMALL_TALK = 200  # characters
_MOST_EMPTY_WORDS = 7  # as in "Can you help me with something?"
_COURTEOUS = frozenset(
    words_of(
        " ".join(THANKS) + " hi hello hey hiya howdy yo greetings morning afternoon evening night "
        "ok okay k kk alright great cool nice perfect awesome excellent brilliant wonderful lovely "
        "fine good super amazing fantastic helpful interesting wow lol haha hahaha hmm hm oh ah "
        "understood noted gotcha nevermind nope tysm thanx thnx thankyou appreciated cya test "
        "perfecto genial perfeito prima testing "
        "hola buenos buenas vale bonjour bonsoir salut hallo guten olá oi salve halo hai "
        "terima makasih selamat привет здравствуйте 你好 您好 好的 こんにちは 안녕하세요 감사합니다"
    )
)
_WITH_COURTESY = frozenset(
    words_of(
        "million ton bunch all nothing never mind day weekend today later soon see take "
        "care too sounds makes sense right clear helps helped works worked solved answers answer "
        "answered needed best everyone team bot friend guys folks mate doing going up anyway youre "
        "youve worries alot bit job muchas días tardes noches beaucoup au vielen schön tag morgen "
        "abend muito bom boa dia tarde mille kasih pagi siang banyak большое "
        "useful das war alles klar es todo eso tout cest parfait"
    )
)
_POLITE = THANKS | word_set("hi hello hey sorry please pls ok okay quick question")
_CHAT = any_of(
    r"(?:(?:ok|okay|great|many|and) )?(?:thanks?|thank you|thx|cheers)(?: \w+){0,3} for"
    r"(?!.* (?:but|how|can|could|what|when|where|why|please)\b)",
    r"(?:thanks?|thank you)(?: a lot| so much| very much)? \w+$",  # and a name
    r"(?:how (?:are|r) (?:you|u)(?: doing)?(?: today)?|hows (?:it going|your day)|whats up"
    r"|(?:who|what) are you|whats your name|what is your name|nice to meet you|got it|i see"
    r"|i understand|thats (?:all|it)(?: for (?:now|today))?|never mind|see (?:you|ya)(?: \w+)?"
    r"|take care|(?:that )?makes sense|that (?:helps|helped|worked|solved it)|no worries|no"
    r"|are you (?:there|an? (?:real )?(?:bot|robot|human|person|ai)))$",
)
_UNSPACED_THANKS = any_of(
    r"\s*(?:好的|非常|十分|太|どうも)*(?:谢谢|感谢|多谢|ありがとう)[你您了啦ございますした]*\s*$"
)
_CLAUSE_END = re.compile(r"[.,;:!?\n。，！？]+")
_AGREES = any_of(
    r"\W*(?:(?:yes|yeah|yep|sure|go ahead|please proceed)\b|(?:correct|confirm\w*|proceed)\W*$)"
)
_GOES_ON = any_of(
    r"\W*(?:(?:ok|okay|thanks?|great|right)\W+)?(?:and|or|but|also|plus|what about|how about"
    r"|what if|even|only|same|i meant?|y|et|und|e|dan|а)\b",
    r"\W*(?:on|for|in|at|with|without|from|during|after|before)(?: \w+){1,3}\W*$",
    r"(?:\w+ ){1,2}(?:too|then|as well)\W*$",
)
_UNSPACED_GOES_ON = any_of(r"\w{1,6}(?:呢|は)\W*$")
_POINTS = POINTERS - {"there"} | {"same", "else", "instead", "other", "ones", "former", "latter"}
# What can be asked of nearly any subject.
_OF_ANYTHING = frozenset(
    words_of("long often cost costs price take takes mean means work works example free")
)
# The end of a reply that asks for a detail, and not whether there is anything more.
_ASKS_BACK = any_of(
    r"(?s)(?!.*\b(?:else|any other|do for you"
    r"|(?:can|may|could) (?:i|we) (?:\w+ )?(?:help|assist))\b)"
    r".*\b(?:(?:which|what|when|where|how many|(?:could|can|may) (?:you|i))\b[^.?!]*\?"
    r"|please (?:provide|confirm|share|tell|specify|let me know (?:which|your|how|the)))"
)
_ASKS = any_of(r"(?s).*[?？]", r"\W*(?:can|could|do|does|is|are|how|what|when|where|why|who)\b")
_GIVES_A_DETAIL = any_of(
    r"\W*(?:\w+\W+)?(?:my|the) (?:\w+ ){0,2}(?:id|email|address|number|name|username|code) is"
    r" (?!not|wrong|incorrect|invalid|missing|\w+ing\b|\w+ed\b)"
)


def is_small_talk(question: str) -> bool:
    """Whether it is only greetings, thanks and the like."""
    if len(question) > _LONGEST_SMALL_TALK:
        return False
    is_courteous = not any(map(str.isalnum, question))
    for clause in _CLAUSE_END.split(question):
        words = words_of(clause)
        if _CHAT.match(" ".join(words)) or _UNSPACED_THANKS.match(clause):
            is_courteous = True
        elif {*words} - EMPTY_WORDS - _COURTEOUS - _WITH_COURTESY or (words and words[0] in KINDS):
            return False
        else:
            is_courteous = is_courteous or not _COURTEOUS.isdisjoint(words)
    return is_courteous


def kind_of(question: str, last_reply: str | None) -> Kind:
    """`last_reply` is the end of the bot's, or None if no question has come before this one."""
    if last_reply is None:
        words = words_of(question)
        is_empty = len(words) <= _MOST_EMPTY_WORDS and all(
            w in EMPTY_WORDS or is_number(w) for w in words
        )
        return "small_talk" if is_empty or is_small_talk(question) else "question"
    text = plain(question)
    if _GIVES_A_DETAIL.match(text) or (_AGREES.match(text) and not _ASKS.match(text)):
        return "follow_up"
    if is_small_talk(question):
        return "small_talk"
    rest = ", ".join(part for part in _CLAUSE_END.split(question) if not is_small_talk(part))
    words = words_of(rest)
    named = {word for word in words if not is_code(word)} - EMPTY_WORDS - _OF_ANYTHING - _COURTEOUS
    own = len(named - _POINTS)
    leans_back = (
        not own
        or (own <= 2 and (_GOES_ON.match(text) or _points_back(words, named)))
        or _UNSPACED_GOES_ON.match(text)
        or (not _ASKS.match(text) and (_ASKS_BACK.match(last_reply.lower()) or _leaves(rest)))
    )
    return "follow_up" if leans_back else "question"


def _points_back(words: list[str], named: set[str]) -> bool:
    """An "it" that follows a subject in the same message may mean that one."""
    first = next((word for word in words[2:] if word in _POINTS), None)
    if not _POINTS.isdisjoint(words[:2]):
        return words[:3] != ["is", "it", "possible"]
    return first is not None and len(named.intersection(words[: words.index(first)])) <= 1


def _leaves(question: str) -> bool:
    return len(question) <= _LONGEST_SMALL_TALK and bool(LEAVES.match(folded(question)))


def wording_of(question: str) -> str:
    """The same for questions that differ only in their courtesies and figures."""
    return " ".join(w for w in words_of(question) if not (w in _POLITE or is_code(w)))
