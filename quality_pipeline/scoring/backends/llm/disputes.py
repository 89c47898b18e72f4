"""Checks a verdict against the words of the contexts. A dispute never changes the verdict."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from itertools import filterfalse

import msgspec

from quality_pipeline.records import ClaimVerdict, Context, Exchange, Json, UserWords
from quality_pipeline.scoring.backends.llm.prompt import shown_context

_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(
    rf"[{_UNSPACED}<>≤≥%$€£]|(?<![\w.])[-−](?=\d)|\d+(?:[.,]\d+)+|[^\W_{_UNSPACED}]+"
)
_QUOTE_BREAK = re.compile(r"\.\.\.|…|(?<=[.!?;])[\"'”]?\s|[\n。]")
_ESCAPED_BREAK = re.compile(r"\\[nrt]")
# Words that can come and go while a sentence stays the same. A name, number or "not" cannot.
_SLIGHT = frozenset(
    "a an the is are was were be been it its this that these those also additionally "  # noqa: SIM905
    "furthermore moreover however yes indeed s".split()
)
_FEWEST_WORDS = 3
_DENIALS = frozenset({"no", "not", "never", "nor", "neither", "false", "myth", "untrue", "t"})
_DENIAL_REACH = 2


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", _ESCAPED_BREAK.sub(" ", text)).casefold()


def _words(folded: str) -> str:
    """The words, each between two spaces, so that `in` matches whole words only."""
    return " ".join(["", *filterfalse(_SLIGHT.__contains__, _WORD.findall(folded)), ""])


def quotable(exchange: Exchange) -> list[Context]:
    """The evidence, and last the user's latest words."""
    said = [*(text for role, text in exchange.history if role == "user"), exchange.question]
    return [*exchange.evidence, *map(UserWords, filter(None, said))]


class Sources:
    def __init__(self, contexts: Sequence[Context], fields: Sequence[str]) -> None:
        self._contexts, self._fields = contexts, fields
        self._words_of = cache(_words)

    @cached_property
    def _texts(self) -> list[str]:
        shown = (shown_context(context, self._fields).values() for context in self._contexts)
        return [_folded(" ".join(map(_as_text, parts))) for parts in shown]

    def ruled(self, claim: str, ruling: Json) -> ClaimVerdict:
        evidence = ruling["evidence"].strip()
        homes = self._homes(evidence)
        if ruling["verdict"] == "supported":
            disputed = not homes or None in homes
        else:
            said = _words(_folded(claim))
            disputed = len(said.split()) >= _FEWEST_WORDS and self._is_stated(said)
        home = next(filter(None, homes), None)
        return ClaimVerdict(
            claim,
            ruling["verdict"],
            evidence or None,
            (home and (home.source or home.title)) or None,
            ruling["explanation"].strip() or None,
            disputed,
            home.kind if home else None,
        )

    def _homes(self, evidence: str) -> list[Context | None]:
        """For each piece of the quotation, the context that has it."""
        if _WORD.search(evidence):
            for context in self._contexts:
                if evidence in context.text:  # the usual case, and much the cheapest
                    return [context]
        pieces = (_words(_folded(piece)) for piece in _QUOTE_BREAK.split(evidence))
        return [self._home(piece) for piece in pieces if piece.strip()]

    def _is_stated(self, words: str) -> bool:
        """Found in a context, and not just after a word that denies it."""
        stating = (text for context, text in self._holding(words) if context.kind != "user")
        before = (text.partition(words)[0] for text in stating)
        return any(_DENIALS.isdisjoint(lead.split()[-_DENIAL_REACH:]) for lead in before)

    def _home(self, words: str) -> Context | None:
        return next((context for context, _ in self._holding(words)), None)

    def _holding(self, words: str) -> Iterator[tuple[Context, str]]:
        """Each context that has these words in a row, with all of its own."""
        wanted = words.split()
        for context, text in zip(self._contexts, self._texts, strict=True):
            # Cutting a text into words costs far more than a search for each.
            if all(word in text for word in wanted) and words in (own := self._words_of(text)):
                yield context, own


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()
