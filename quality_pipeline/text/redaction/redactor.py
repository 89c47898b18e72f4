"""Gives each value one code name, and finds it again however it is spaced, cased or accented."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from quality_pipeline.config import RedactionSettings
from quality_pipeline.text.redaction.names import find_names, name_in_address
from quality_pipeline.text.redaction.values import Found, find_values, matches

SHORTEST_SOUGHT = 4  # letters and digits: a shorter id would turn up by chance
_UNMISTAKABLE = 5  # letters: Mark is in "market", but Quill is in few words
_LONGEST_GAP = 3
_MOST_TOKENS = 60  # a longer value, such as a private key, is known by its start

_UNSPACED = r"\u0e00-\u0e7f\u3040-\u9fff"
_TOKEN = re.compile(rf"\d+|[^\W\d_{_UNSPACED}]+|[^\W_]")
_BETWEEN_WORDS = re.compile(r"[\s/&]+")
CODE_NAME = re.compile(r"\b(?:PERSON|EMAIL|PHONE|CARD|ACCOUNT|SECRET|ID)_\d{1,3}\b", re.ASCII)
# Blanked before a search: in JSON text, the n of \n would join the next word.
_UNREAD = re.compile(rf"\\[nrt](?![a-z])|{CODE_NAME.pattern}", re.ASCII)


Span = tuple[int, int, str]


class Original(NamedTuple):
    code_name: str
    value: str


class Redactor:
    """Use one for all the texts of a turn: `redact` remembers the values that it has met."""

    def __init__(self, settings: RedactionSettings, known: Iterable[Original] = ()) -> None:
        self._patterns = [*map(re.compile, settings.patterns)]
        self._kept = {*map(_bare, settings.keep)}
        self._listed, self._known, self._demanded = _Index(), _Index(), _Index()
        self._within_words: dict[str, str] = {}
        self._met: dict[str, Original] = {}
        self._counts, self._spellings = Counter[str](), Counter[str]()
        for name in settings.names:
            self._listed.add(name, name)
        for original in known:
            self._remember(original)
        self._reserve(" ".join(code_name for code_name, _ in self.originals))

    @property
    def originals(self) -> list[Original]:
        return [*self._met.values()]

    def hide(self, value: str, kind: str = "ID") -> None:
        """Have a value replaced that nothing in the text gives away, such as a user's id."""
        if len(key := _bare(value)) >= SHORTEST_SOUGHT and key not in self._kept:
            self._code_name(kind, value)

    def demand(self, name: str) -> None:
        """Have a name replaced because a person asks for it, whatever the settings keep.

        Its single words go too, and so does a longer word that holds one, as in "Okonkwos".
        """
        if not _bare(name):
            return
        code_name = self._code_name("PERSON", name)
        self._demanded.add(name, code_name)
        for word in _BETWEEN_WORDS.split(name):
            if len(bare := _bare(word)) > 2 and bare not in self._kept:
                self._demanded.add(word, code_name, capitalised=name != name.lower())
            is_caseless = bare.isalpha() and bare.upper() == bare  # such scripts attach particles
            if len(bare) >= _UNMISTAKABLE or (is_caseless and len(word) > 1):
                self._within_words[bare] = code_name

    def learn(self, *texts: str) -> None:
        """Read ahead, so that a name which a later text introduces is hidden in an earlier one."""
        self._reserve(" ".join(texts))  # a log may have code names of its own
        for text in texts:
            self._detect(text)

    def redact(self, text: str) -> str:
        return _replaced(text, self.spans(text))

    def redact_demanded(self, text: str) -> str:
        """Replace only the demanded names, so that a person's invented values stay."""
        return _replaced(text, _joined(self._find_demanded(_readable(text))))

    def spans(self, text: str) -> list[Span]:
        """The start, end and code name of each stretch that `redact` replaces, in order."""
        return _joined([*self._detect(text), *self._find_known(text)])

    def left_in(self, text: str) -> list[str]:
        """The code names of the known values that the text holds."""
        return [*dict.fromkeys(code_name for *_, code_name in self._find_known(text))]

    def _find_known(self, text: str) -> list[Span]:
        readable = _readable(text)
        return [*self._known.find(readable), *self._find_demanded(readable)]

    def _find_demanded(self, readable: str) -> Iterator[Span]:
        yield from self._demanded.find(readable)
        for token in _TOKEN.finditer(readable) if self._within_words else ():
            word = _fold(token[0])
            for part, code_name in self._within_words.items():
                if part in word and word not in self._kept:
                    yield *token.span(), code_name

    def _reserve(self, text: str) -> None:
        """Give no value a code name that the text has already."""
        for taken in CODE_NAME.findall(text):
            kind, _, number = taken.partition("_")
            self._counts[kind] = max(self._counts[kind], int(number))

    def _detect(self, text: str) -> list[Span]:
        readable, taken, chosen = _readable(text), bytearray(len(text)), []
        own = (found for pattern in self._patterns for found in matches("ID", pattern, readable))
        listed = (Found("PERSON", start, end) for start, end, _ in self._listed.find(readable))
        for kind, start, end in (*own, *find_values(readable), *listed, *find_names(readable)):
            if taken.find(0, start, end) < 0:
                continue
            taken[start:end] = b"\1" * (end - start)
            if _bare(text[start:end]) not in self._kept:
                chosen.append((start, end, kind))
        spans = []
        for start, end, kind in sorted(chosen):
            spans.append((start, end, self._code_name(kind, text[start:end])))
            if kind == "EMAIL" and (owner := name_in_address(text[start:end])):
                self.hide(owner, "PERSON")
        return spans

    def _code_name(self, kind: str, value: str) -> str:
        key = _bare(value) or value
        if key not in self._met:
            # "Jane" is "Jane Doe", whichever comes first; "John Doe" is somebody else.
            same = self._known.labels.get(key)
            if kind == "PERSON" and not same:
                short = (self._met.get(_bare(word)) for word in value.split())
                same = next((met.code_name for met in short if met and self._is_alone(met)), None)
            self._counts[kind] += not same
            self._remember(Original(same or f"{kind}_{self._counts[kind]}", value))
        return self._met[key].code_name

    def _is_alone(self, original: Original) -> bool:
        return self._spellings[original.code_name] == 1

    def _remember(self, original: Original) -> None:
        code_name, value = original
        self._met[_bare(value) or value] = original
        self._spellings[code_name] += 1
        if code_name.startswith("PERSON"):
            words = value.split()
            self._known.add(value, code_name, capitalised=len(words) == 1 and value[0].isupper())
            for word in words:
                if len(word) > 2 and _bare(word) not in self._kept:
                    self._known.add(word, code_name, capitalised=value != value.lower())
        elif len(key := _bare(value)) >= SHORTEST_SOUGHT:
            self._known.add(value, code_name)
            if value.startswith("+"):  # it is also written without its country
                for national in (key[cut:] for cut in (1, 2, 3) if len(key) - cut >= 8):
                    self._known.add(national, code_name)
                    self._known.add(f"0{national}", code_name)


class _Index:
    """Values by their letters and digits, looked up a run of tokens at a time."""

    def __init__(self) -> None:
        self.labels: dict[str, str] = {}
        self._prefixes: set[str] = set()
        self._capitalised: set[str] = set()  # Will is a name, and will is not

    def add(self, value: str, label: str, *, capitalised: bool = False) -> None:
        tokens = [*map(_fold, _TOKEN.findall(value)[:_MOST_TOKENS])]
        if (key := "".join(tokens)) not in self.labels:
            self.labels[key] = label
            self._prefixes.update(key[:end] for end in range(1, min(len(key), 200) + 1))
            self._capitalised.update([key] if capitalised else ())

    def find(self, text: str) -> Iterator[Span]:
        tokens = [(*t.span(), _fold(t[0])) for t in _TOKEN.finditer(text)] if self.labels else []
        for first, (start, done, _) in enumerate(tokens):
            key = ""
            for index in range(first, min(first + 2 * _MOST_TOKENS, len(tokens))):
                begin, end, token = tokens[index]
                key += token
                if key[:200] not in self._prefixes or _is_wide(text[done:begin]):
                    break
                done = end
                if key in self.labels and not (key in self._capitalised and text[start].islower()):
                    yield start, end, self.labels[key]


def is_same_value(first: str, second: str) -> bool:
    """Whether two texts differ only in spacing, punctuation, case or accents."""
    return _bare(first) == _bare(second)


def _is_wide(gap: str) -> bool:
    """Spaces do not count, since a value may go on in an indented line or a padded column."""
    return len(gap) - gap.count(" ") - gap.count("\t") > _LONGEST_GAP


def _joined(found: Iterable[Span]) -> list[Span]:
    joined: list[Span] = []
    for start, end, code_name in sorted(found, key=lambda span: (span[0], -span[1])):
        if joined and start < joined[-1][1]:
            start, last_end, code_name = joined.pop()
            end = max(end, last_end)
        joined.append((start, end, code_name))
    return joined


def _replaced(text: str, spans: list[Span]) -> str:
    pieces, done = list[str](), 0
    for start, end, code_name in spans:
        pieces += [text[done:start], code_name]
        done = end
    return "".join(pieces) + text[done:]


def _readable(text: str) -> str:
    return _UNREAD.sub(lambda found: "\n" * len(found[0]), text)


def _bare(value: str) -> str:
    return "".join(map(_fold, _TOKEN.findall(value)))


def _fold(token: str) -> str:
    if token.isascii():
        return token.lower()
    letters = unicodedata.normalize("NFKD", token.casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))
