"""The user asks the same thing again, in the same words or nearly.

A question is compared with the user's last ten messages. The same question in other words or about
another thing does not count, and neither does a retry after a failure.
"""

import re
import unicodedata
from collections import deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from quality_pipeline.extract.signals.tools import has_failed, tool_of
from quality_pipeline.extract.signals.user_messages import READ, UserMessage
from quality_pipeline.extract.signals.words import cue_words, cues, has_cue, sentences_of
from quality_pipeline.records import Message, Signal, Turn
from quality_pipeline.text.wording import questions
from quality_pipeline.text.wording.patterns import folded, word_set

_WINDOW = 10  # earlier messages
_FEWEST_FOR_AN_EXTRA = 5  # words in common, for one more to make no difference
_TOKEN = re.compile(
    r"[\u3040-\u30ff\u4e00-\u9fff]|[^\W\u3040-\u30ff\u4e00-\u9fff]+[+#]*|[-+*/](?= ?\d)"
)
_INSISTS = cues(questions.INSISTING_WORDS)
_FILLERS = questions.FILLERS | word_set(
    "don doesn didn isn aren wasn won t s m d ll ve re not time"
)
_CLITIC = re.compile(r"'(?:s|m|d|ll|ve|re)\b")
_ACCENTS = dict.fromkeys(range(0x300, 0x370))


class _Ask(NamedTuple):
    start: int
    end: int
    words: frozenset[str]  # those that say what it is about
    kind: str | None  # "when", "where" and so on
    directions: dict[str, str]  # what follows "from" and "to"
    figures: list[str]
    points_back: bool  # with "it", which may by now be something else


def repeated_questions(messages: Sequence[UserMessage], turns: Sequence[Turn]) -> Iterator[Signal]:
    history = turns[0].history
    if not messages or (len(messages) == 1 and not _may_repeat(messages[0], history)):
        return
    earlier: deque[tuple[list[_Ask], int]] = deque(maxlen=_WINDOW)
    since = 0
    for message in messages:
        if _has_changed_something(turns[since : message.turn]):
            # "What is my balance?" is a new question after a payment.
            earlier = deque([*earlier][-1:], maxlen=_WINDOW)
        since = message.turn
        asks = _asks(message.raw, message.text, message.last_reply)
        if message is messages[0]:
            earlier.extend(_asked_before(history))
        ask, count = _repeated(asks, earlier)
        earlier.append((asks, count))
        if ask:
            yield Signal("repeated_question", message.turn, ask.start, ask.end, count=count)


def _has_changed_something(turns: Sequence[Turn]) -> bool:
    calls = (call for turn in turns for call in turn.tool_calls)
    return any(tool_of(call).role == "writes" and not has_failed(call) for call in calls)


def _may_repeat(message: UserMessage, history: list[Message]) -> bool:
    """Quickly: whether earlier messages have its words, but for a slip of the finger."""
    earlier = [content[:READ] for role, content in history[-2 * _WINDOW :] if role == "user"]
    if not earlier or not message.text.isascii() or has_cue(message.raw, _INSISTS):
        return bool(earlier)
    words = map(bytes.decode, cue_words(message.raw))
    starts = [word[: max(len(word) - 4, 3)] for word in words if word not in _FILLERS]
    fewest = len(starts) - (len(starts) > 2)
    for content in earlier:
        text = _without_accents(content.lower())
        if sum(map(text.__contains__, starts)) >= fewest:
            return bool(starts)
    return False


def _without_accents(text: str) -> str:
    return text if text.isascii() else unicodedata.normalize("NFKD", text).translate(_ACCENTS)


def _asked_before(history: list[Message]) -> list[tuple[list[_Ask], int]]:
    """The user's messages that got a reply. One that got none may be this turn's first try."""
    earlier: list[tuple[list[_Ask], int]] = []
    history = history[-2 * _WINDOW :]
    for place, (role, content) in enumerate(history[:-1]):
        if role == "user" and history[place + 1].role != "user":
            raw = content[:READ]
            asks = _asks(raw, folded(raw), history[place - 1].content if place else None)
            earlier.append((asks, _repeated(asks, earlier)[1]))
    return earlier


def _repeated(
    asks: list[_Ask], earlier: Sequence[tuple[list[_Ask], int]]
) -> tuple[_Ask | None, int]:
    for distance, (others, count) in enumerate(reversed(earlier)):
        for other in others:
            for ask in asks:
                if not (distance and ask.points_back) and _is_same(ask, other):
                    return ask, count + 1
    return None, 1


def _asks(raw: str, text: str, last_reply: str | None) -> list[_Ask]:
    """The whole message, and its last question if the rest only complains."""
    is_question = "?" in text or "？" in text
    if not is_question and (
        questions.ONLY_REPLIES.match(text)
        or (last_reply and not questions.REQUEST.search(text) and _asks_back(last_reply))
    ):
        return []
    asks = [_ask(text, len(raw) - len(raw.lstrip()), len(raw.rstrip()))]
    if is_question and has_cue(raw, _INSISTS):
        spans = [span for span in sentences_of(raw) if "?" in text[slice(*span)]]
        asks += [_ask(text, *span) for span in spans[-1:]]
    return [ask for ask in asks if len(ask.words) > (0 if is_question or ask.kind else 1)]


def _asks_back(reply: str) -> bool:
    close = reply[-300:].lower()
    return ("?" in close and "else" not in close) or "provide" in close


def _ask(text: str, start: int, end: int) -> _Ask:
    tokens = _TOKEN.findall(_without_accents(_plain(text[start:end])))
    words, figures, directions, kind, before = set(), [], {}, None, ""
    for token in tokens:
        if token in questions.FILLERS:
            kind = kind or questions.KINDS.get(token)
            before = token if token in ("from", "to", "into", "than") else before
            continue
        words.add(stem := _stem(token))
        if before:
            directions[before], before = stem, ""
        if token.isdigit():
            figures.append(token)
    points_back = not questions.POINTERS.isdisjoint(tokens)
    return _Ask(start, end, frozenset(words), kind, directions, figures, points_back)


def _plain(text: str) -> str:
    text = text.replace("n't", " not").replace(" or not", "").replace("what time", "when")
    return _CLITIC.sub("", text)


def _stem(word: str) -> str:
    if len(word) < 4:
        return word
    stem = word.removesuffix("s").removesuffix("ing").removesuffix("ed").removesuffix("e")
    return word if len(stem) < 3 else stem[:-1] if stem[-1] == stem[-2] and stem.isalpha() else stem


def _is_same(ask: _Ask, other: _Ask) -> bool:
    if len(odd := ask.words ^ other.words) > 2:
        return False
    if ask.figures != other.figures or (ask.kind and other.kind and ask.kind != other.kind):
        return False
    if len(ask.words) == 1 and ask.kind != other.kind:
        return False
    for lead, word in ask.directions.items():
        if other.directions.get(lead, word) != word and word not in odd:
            return False
    if len(odd) == 2:
        return len(ask.words) == len(other.words) and _is_typo(*sorted(odd, key=len))
    # A word that is added narrows the question. One that is left out does not.
    is_shorter = odd <= other.words and odd.isdisjoint(questions.REVERSES)
    return not odd or (is_shorter and len(ask.words) >= _FEWEST_FOR_AN_EXTRA)


def _is_typo(shorter: str, longer: str) -> bool:
    if not 4 <= len(shorter) <= 20 or not longer.isalpha() or shorter[0] != longer[0]:
        return False
    if len(shorter) == len(longer):
        return sorted(shorter) == sorted(longer)
    return any(longer[:place] + longer[place + 1 :] == shorter for place in range(len(longer) - 1))
