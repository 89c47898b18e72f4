"""Word lists for each language, and which language a text is in."""

import json
import re
from collections import Counter
from importlib.resources import files
from typing import Any


def _load(name: str) -> Any:
    return json.loads(files(__package__).joinpath(name).read_text(encoding="utf-8"))


# Keyed by the name of the language's Snowball stemmer.
WORD_LISTS: dict[str, dict[str, list[str]]] = {
    language: {kind: words.split() for kind, words in lists.items()}
    for language, lists in _load("languages.json").items()
}
ENGLISH: dict[str, Any] = _load("english.json")
# English number words are listed, since "one" and "second" are seldom numbers.
NUMBER_WORD_CODES = {
    "german": "de", "french": "fr", "spanish": "es", "italian": "it",
    "portuguese": "pt", "dutch": "nl",
}  # fmt: skip
DECIMAL_POINT_LANGUAGES = frozenset({"english", "arabic", "hindi"})

FUNCTION_WORDS = {
    language: frozenset(lists["stop"] + lists["negation"]) for language, lists in WORD_LISTS.items()
}
_CYRILLIC = re.compile("[а-я]{3}")


def detect_language(sample: str) -> str:
    """The language with the most function words in the sample; English on a tie.

    Claims and contexts are read in the same language, so a wrong guess only blunts the stemming.
    """
    if " the " in sample and (" and " in sample or " of " in sample or " to " in sample):
        return "english"
    words = set(sample.lower().split())
    hits = Counter({name: len(words & known) for name, known in FUNCTION_WORDS.items()})
    language, count = hits.most_common(1)[0]
    if count == 0 and _CYRILLIC.search(sample):
        return "russian"
    return language if count > 1 or not sample.isascii() else "english"
