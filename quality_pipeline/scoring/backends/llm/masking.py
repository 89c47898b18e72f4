"""With `[judge] redact`, the judge reads code names, and what is stored has the logged words."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any

from quality_pipeline.config import Settings
from quality_pipeline.records import ClaimVerdict, Context, Exchange, Message
from quality_pipeline.scoring.backends.llm.disputes import quotable
from quality_pipeline.text.redaction import Redactor

_Span = tuple[int, int, str]


class Mask:
    """The code names of one turn. With redaction off, it changes nothing."""

    def __init__(self, settings: Settings, *parts: Any) -> None:
        """`parts` are all that will be hidden: a later text can give away a name in an earlier."""
        self._fields = settings.judge.context_fields
        self.sends_instructions = settings.judge.send_instructions
        self._redactor = Redactor(settings.redaction) if settings.judge.redact else None
        if self._redactor:
            self._redactor.learn(*self._texts(parts))
            self._spans = cache(self._redactor.spans)

    def hide(self, value: Any) -> Any:
        """Text, or anything made of texts, in the same shape."""
        return self._each(value, self._redactor.redact) if self._redactor else value

    def hide_claims(self, claims: Sequence[str], answer: str) -> list[str]:
        """A claim is hidden as a part of its answer, since a cut can fall inside a value."""
        if not self._redactor:
            return [*claims]
        return [self.hide(_part(answer, self._spans(answer), claim) or claim) for claim in claims]

    def reveal(self, text: str) -> str:
        """The judge's own words, with each code name's fullest spelling."""
        originals = self._redactor.originals if self._redactor else []
        values = dict(sorted(originals, key=lambda original: len(original.value)))
        if not values:
            return text
        return re.sub(rf"(?:{'|'.join(values)})(?!\d)", lambda found: values[found[0]], text)

    def revealed(self, ruled: ClaimVerdict, claim: str, logged: Exchange) -> ClaimVerdict:
        if not self._redactor:
            return ruled
        return ruled._replace(
            claim=claim,
            evidence=ruled.evidence and self._quoted(ruled.evidence, quotable(logged)),
            source=ruled.source and self._quoted(ruled.source, quotable(logged)),
            explanation=ruled.explanation and self.reveal(ruled.explanation),
        )

    def _quoted(self, quote: str, contexts: Sequence[Context]) -> str:
        """The passage as its context spells it, which need not be how the value was first met."""
        if self.reveal(quote) != quote:
            for text in self._texts(contexts):
                if passage := _logged_passage(text, self._spans(text), quote):
                    return passage
        return self.reveal(quote)

    def _each(self, value: Any, change: Callable[[str], str]) -> Any:
        match value:
            case str():
                return change(value)
            case bool() | None:
                return value
            case int() | float():  # a telephone number can be logged as one
                return value if (changed := change(str(value))) == str(value) else changed
            case Context():
                text, source, title = self._each([value.text, value.source, value.title], change)
                shown = {name: self._each(v, change) for name, v in self._shown(value).items()}
                return type(value)(text, source, title, fields=shown)
            case Message():
                return value._replace(content=change(value.content))
            case dict():
                return {change(key): self._each(item, change) for key, item in value.items()}
        items = [self._each(item, change) for item in value]
        return value._make(items) if hasattr(value, "_make") else items

    def _texts(self, value: Any) -> Iterator[str]:
        """A field comes with its name too, as "customer_name: ...", which tells what it holds."""
        match value:
            case Context():
                yield from self._texts([value.text, value.source, value.title, self._shown(value)])
            case dict():
                for key, item in value.items():
                    yield from self._texts([key, item])
                    if isinstance(item, str | int):
                        yield f"{key}: {item}"
            case list() | tuple():
                for item in value:
                    yield from self._texts(item)
            case str() | int() | float():
                yield str(value)

    def _shown(self, context: Context) -> dict[str, Any]:
        return {name: v for name, v in (context.fields or {}).items() if name in self._fields}


def _part(text: str, spans: Sequence[_Span], part: str) -> str | None:
    """`part` of the text, with a code name for each value that it has any of."""
    if (done := text.find(part)) < 0:
        return None
    pieces, stop = list[str](), done + len(part)
    for start, end, code_name in spans:
        if start < stop and end > done:
            pieces += [text[done:start], code_name]
            done = end
    return "".join(pieces) + text[done:stop]


def _logged_passage(text: str, spans: Sequence[_Span], quote: str) -> str | None:
    """The stretch of the text that reads as `quote` once its values are hidden."""
    hidden, done = "", 0
    offsets = dict[int, int]()  # from the hidden text to the logged one; none inside a code name
    for start, end, code_name in [*spans, (len(text), len(text), "")]:
        offsets |= {len(hidden) + step: done + step for step in range(start - done + 1)}
        hidden += text[done:start] + code_name
        done = end
    for found in re.finditer(re.escape(quote), hidden):
        if found.start() in offsets and found.end() in offsets:
            return text[offsets[found.start()] : offsets[found.end()]]
    return None
