"""People's names, known by what introduces them or by a common given name."""

import re
from collections.abc import Iterator
from functools import cache
from importlib.resources import files

from quality_pipeline.text.redaction.values import Found

_WORD = r"[A-ZÀ-ÖØ-ÞĀ-ſА-Я](?:['’][A-Z])?[^\W\d_A-Z]{1,30}(?:-?[A-Z][^\W\d_A-Z]{1,30})?(?!\w)"
_NEXT = rf"(?: (?:[A-Z]\. |(?:van|von|de|der|da|del|bin|al) ){{0,2}}{_WORD})"
_NAME = rf"(?P<value>{_WORD}{_NEXT}{{0,2}})"
_INTRODUCED = re.compile(
    r"(?:\b(?:Mrs?|Ms|Mx|Miss|Dr|Prof|Herr|Frau|Mme|Sra?|Pak|Ibu)\.? "
    r"|(?i:\b(?:my name is|my name's|i am|i['’]m|dear|hi|hello|hey|thanks|thank you|spoke to"
    r"|spoke with|on behalf of|nama saya|me llamo|je m['’]appelle|ich heiße),? "
    r"|\b(?:regards|sincerely|cheers|thanks),\s{1,4}"
    r"|(?:\b(?:first|last|full|given|family|customer|user|contact)[ _]?name|\bsurname|^name"
    r"""|\b(?:customer|patient|passenger|recipient|cardholder))["']? ?[:=] ?["']?))"""
    rf"(?!(?:Mrs?|Ms|Dr|Prof)\b){_NAME}",
    re.MULTILINE,
)
_STATED = re.compile(
    r"(?i)\bmy name is (?P<value>[^\W\d_]{2,30}(?: [^\W\d_]{2,30}(?=[.,;!\n]|$))?)"
)
_CAPITALISED = re.compile(rf"(?<!\w)(?={_NAME})")
_NOT_NAMES = re.compile(
    "(?i)the|this|that|there|team|support|customer|service|sir|madam|all|everyone|again|sorry|not"
    "|what|when|where|which|who|why|how|can|could|would|do|does|is|are|my|your|our|we|you|it|yes"
    "|no|please|thanks|thank|just|here|for|and|but|so|very|still|spelled|misspelled|wrong|on|in"
)
_SEPARATOR = re.compile(
    r"[\n\r\t\0;|，、；،؛•]|(?<!\d),|,(?!\d{3}(?!\d))|(?<= )(?:[/&+]|and)(?= )"  # but not 1,000
)
_AROUND_A_NAME = " \xa0\u3000\"'“”‘’«»[]"


def find_names(text: str) -> Iterator[Found]:
    given = (m for m in _CAPITALISED.finditer(text) if m["value"].split()[0] in _given_names())
    for found in (*_INTRODUCED.finditer(text), *_STATED.finditer(text), *given):
        words = found["value"].split(" ")
        count = next((n for n, word in enumerate(words) if _NOT_NAMES.fullmatch(word)), len(words))
        if count:
            start = found.start("value")
            yield Found("PERSON", start, start + len(" ".join(words[:count])))


def split_names(*lists: str) -> list[str]:
    """The names in lists as people type them: by line, with commas, or joined by "and"."""
    names = (name.strip(_AROUND_A_NAME) for text in lists for name in _SEPARATOR.split(text))
    return [*dict.fromkeys(filter(None, names))]


def name_in_address(address: str) -> str | None:
    """jane.doe@example.com is Jane Doe's."""
    found = re.match(r"([^\W\d_]{3,})[._]([^\W\d_]{3,})\d*@", address)
    is_name = found and not any(map(_NOT_NAMES.fullmatch, found.groups()))
    return " ".join(found.groups()).title() if found and is_name else None


@cache
def _given_names() -> frozenset[str]:
    return frozenset((files(__package__) / "given_names.txt").read_text(encoding="utf-8").split())
