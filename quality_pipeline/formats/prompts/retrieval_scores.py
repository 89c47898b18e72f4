"""A chunk's retrieval score, told apart from prose such as "a credit score=700 is needed"."""

import re

from quality_pipeline.records import Context
from quality_pipeline.text.values import as_number

MAX_HEADER_CHARACTERS = 300
_NUMBER = r"[-+]?(?:\d++(?:\.\d++)?|\.\d++)(?:[eE][-+]?\d++)?"
_VALUE = r"[^\s,;|()\[\]]++"
# What may stand beside a score in a header: labels in brackets, and other fields.
_FIELDS = re.compile(
    rf"(?:\[[^\[\]]{{0,200}}+\]|[\s,;|:()\[\]#*-]|[\w.]++(?:={_VALUE}|: ?{_NUMBER}"
    rf"|: ?{_VALUE}(?= ?[,;|])))*+"
)
_OTHER_SCORE = re.compile(rf"\b\w{{1,30}}score(?:=|: ?){_NUMBER}", re.IGNORECASE)
_SETS_OFF = (".", "!", "?", "。", "|", "(", "[")
_PROSE_FOLLOWS = re.compile(r" [^\W\d_]++(?![\w=:])")


class ScoreMarker:
    def __init__(self, marker: str) -> None:
        boundary = r"(?<!\w)(?<!\w[.-])" if re.match(r"\w", marker) else ""
        self._marker = marker
        self._pattern = re.compile(rf"{boundary}{re.escape(marker)}[ \t]*+({_NUMBER})")

    def in_header(self, header: str) -> float | None:
        found = self._in_label(header)
        return as_number(found[1]) if found else None

    def moved_out(self, passage: Context) -> Context:
        text, source, title, score, fields = passage
        labels = []
        for label in (source, title):
            if label and (found := self._in_label(label)):
                score = as_number(found[1]) if score is None else score
                label = _without(label, found) or None
            labels.append(label)
        if score is None and self._marker in text:
            # A block that was not cut into chunks holds a score for each of them.
            text, score = self._out_of_text(text, only_first=bool(source or title))
        return Context(text, labels[0], labels[1], score, fields)

    def _in_label(self, label: str) -> re.Match[str] | None:
        found = self._pattern.finditer(label)
        return next((one for one in found if not _PROSE_FOLLOWS.match(label, one.end())), None)

    def _out_of_text(self, text: str, *, only_first: bool) -> tuple[str, float | None]:
        kept: list[str] = []
        scores: list[float] = []
        for index, line in enumerate(text.split("\n")):
            found = None if scores and only_first else self._in_line(line, is_first=index == 0)
            if found and (score := as_number(found[1])) is not None:
                scores.append(score)
                if not (line := _without(line, found)):
                    continue
            kept.append(line)
        return "\n".join(kept).strip(), max(scores, default=None)

    def _in_line(self, line: str, *, is_first: bool) -> re.Match[str] | None:
        for found in self._pattern.finditer(line):
            start, end = found.span()
            is_near_end = len(line) - end <= MAX_HEADER_CHARACTERS
            ends_line = is_near_end and _FIELDS.fullmatch(line, end)
            if start <= MAX_HEADER_CHARACTERS and _FIELDS.fullmatch(line, 0, start):
                if is_first or ends_line or line.startswith("["):
                    return found
            elif ends_line and line[max(start - 9, 0) : start].rstrip().endswith(_SETS_OFF):
                return found
        return None


def _without(line: str, found: re.Match[str]) -> str:
    before, after = line[: found.start()], line[found.end() :]
    before, after = (
        _OTHER_SCORE.sub("", side) if _FIELDS.fullmatch(side) else side for side in (before, after)
    )
    before = before.rstrip(" \t,|;")
    if before[-1:] + after.lstrip(" ,")[:1] in ("()", "[]"):
        before, after = before[:-1].rstrip(), after.lstrip(" ,")[1:]
    return (before + after).lstrip(":|, \t").strip()
