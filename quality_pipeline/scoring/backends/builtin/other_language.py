"""Whether an answer is in another language than its evidence, which words cannot bridge."""

import re
from collections.abc import Sequence
from functools import cache
from typing import Any

from quality_pipeline.records import Context
from quality_pipeline.scoring.backends.builtin.languages import FUNCTION_WORDS

_SAMPLE_LENGTH = 600
_MOST_TEXTS = 20
_SURE = 0.9
_FEWEST_LETTERS = 12
_PLAIN_WORD = re.compile(r"(?<!\S)[a-zß-ž]{3,}")
_OTHER_SCRIPT = re.compile(r"[\u0370-\u1fff\u3040-\ud7ff]")
_NO_WORDS = re.compile(r"https?://\S+|[\W\d_]+")
_ONLY_ENGLISH = FUNCTION_WORDS["english"].difference(
    *(words for language, words in FUNCTION_WORDS.items() if language != "english")
) | {"is", "in", "to", "of"}
_FOREIGN = frozenset().union(*FUNCTION_WORDS.values()) - FUNCTION_WORDS["english"]


def is_in_other_language(claims: Sequence[str], evidence: Sequence[Context]) -> bool:
    """Only when the answer's language is sure: a skip must not hide an invention."""
    text = " ".join(claims)[:_SAMPLE_LENGTH]
    answer = _words(text)
    # A name, such as a person's or a dish's, is in no language.
    is_name = len(_PLAIN_WORD.findall(text)) < 2 or text.count(" ") < 3
    if is_name and not _OTHER_SCRIPT.search(text):
        return False
    if _may_be_english(answer) and any(c.text.lstrip()[:1] in ("{", "[") for c in evidence):
        return False  # a record's names of fields are English, whatever its values are
    if _may_be_english(answer) and any(_may_be_english(_words(c.text)) for c in evidence):
        return False  # the usual case, which spares loading the detector
    if len(answer.encode()) < _FEWEST_LETTERS:
        return False
    texts = [_words(context.text) for context in evidence[:_MOST_TEXTS]]
    language, chance = _detector().classify(answer)
    if _is_english(answer):
        language, chance = "en", 1.0
    others = [dict(_detector().rank(text)) for text in texts if text]
    in_theirs = sum(
        share
        for name, share in _detector().rank(answer)
        if any(other[name] > 1 - _SURE for other in others)
    )
    is_like_none = all(other[language] <= 1 - _SURE for other in others)
    return bool(others) and is_like_none and (chance >= _SURE or in_theirs < (1 - _SURE) / 10)


def _words(text: str) -> str:
    return _NO_WORDS.sub(" ", text[:_SAMPLE_LENGTH]).strip().lower()


def _may_be_english(text: str) -> bool:
    words = text.split()
    foreign = sum(word in _FOREIGN or not word.isascii() for word in words)
    english = sum(map(FUNCTION_WORDS["english"].__contains__, words))
    return foreign <= max(
        english - 1, sum(map(_ONLY_ENGLISH.__contains__, words)), len(words) // 10
    )


def _is_english(text: str) -> bool:
    return _may_be_english(text) and not _ONLY_ENGLISH.isdisjoint(text.split())


@cache
def _detector() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier  # half a second to load

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
