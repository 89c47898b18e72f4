"""citations_resolve."""

import re
from collections.abc import Iterator, Set
from typing import NamedTuple

from quality_pipeline.records import Context, Turn
from quality_pipeline.scoring.checks.outcome import Outcome, listed, tally
from quality_pipeline.scoring.checks.placeholders import PLACEHOLDER
from quality_pipeline.scoring.checks.sources import names_of, source_name
from quality_pipeline.scoring.checks.text import final_answer, without_code, wording
from quality_pipeline.text.values import as_name

_WORD = r"(?:sources?|passages?|doc(?:ument)?s?|contexts?|chunks?|ref(?:erence)?s?|citations?)"
_MARK = re.compile(
    rf"\[([^\[\]\n]{{1,200}})\](?!\()|【([^【】\n]{{1,200}})】"
    rf"|\((?:see )?({_WORD}(?::| ?#?\d)[^()\n]{{0,200}})\)",
    re.IGNORECASE,
)
_LINK_DEFINITION = re.compile(r"^ {0,3}\[([^\[\]\n]{1,80})\]: {0,3}https?://\S+", re.MULTILINE)
_LABEL = re.compile(rf"{_WORD}(?: ?: ?|[ _-]?#?(?=\d))|id ?[:=] ?(?=\d{{1,3}}\b)")
_ID_KEYS = ("index", "source_id", "citation_id", "citation", "ref", "number", "num", "n")
_NUMBERED = re.compile(rf"(?:(?:{_WORD}|[a-z]|id|src) ?[:_#-]? ?)?(\d{{1,9}})\]?")
_SLUG = re.compile(r"[a-z]\S*")
_NOUN = rf"(?:{_WORD}|results?|snippets?|excerpts?|webpages?|articles?)"
_LINE_MARK = re.compile(
    rf"""^[ \t*#=-]{{0,12}}+(?:
        [\[【(]{{1,2}}(?:\^|(?:{_NOUN}|id|[a-z])\ ?[:=]?\ ?)?(\d{{1,3}})(?:\ begin)?[\]】)]
        | (?:{_NOUN}\ ?(?:id:?\ ?)?|id:\ ?|(?<=\#))\#?(\d{{1,3}})(?=[\s:*])
        | <\w+(?:\s[^<>\n]{{0,200}}?)?\s(?:id|index)=["']?(\d{{1,3}})["'\s>]
        | <{_NOUN}[_-]?(\d{{1,3}})>
        | \{{\ ?"id":\ ?"?(\d{{1,3}})\b
    )""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
_LIST_ITEM = re.compile(r"^[ \t]{0,8}(\d{1,3})[.)] ", re.MULTILINE)
_PLACES = re.compile(r"[\^#]?(\d{1,3})(?: ?(?:-|—|to) ?(\d{1,3}))?")
_SEPARATOR = re.compile(r"[,;、]| and | & ")
_LOCATOR = re.compile(r"(?:^|[ :#])(?:pp?\.|(?:pages?|sections?|lines?)\b|§)[ =]?\d[\d .-]{0,20}$")
_FILE_LIKE = re.compile(r"\w\.[a-z]{2,4}(?:$|[#/])|://|^[a-z][a-z\d]*+[-_/][\w/-]{2,}$")
_SENTENCE_END = re.compile(r"[.。](?!\w)| ?(?:\n|$)")
_EDITORIAL = re.compile(r"sic|redacted|emphasis .*|citation needed|optional|required|.|[\W\d]+")


class Citation(NamedTuple):
    start: int
    end: int
    targets: list[tuple[int, int] | str]  # ranges of places, and names


def check(_: bool, turn: Turn) -> Outcome:
    text, contexts = without_code(wording(final_answer(turn))), turn.contexts or []
    ids = _given_ids(turn)
    names = names_of(contexts) | {*ids}
    numbers = _numbers(ids) if ids else {*range(1, len(contexts) + 1)}

    def resolves(target: tuple[int, int] | str) -> bool:
        if isinstance(target, str):
            return target in names or target.partition("#")[0] in names
        return target[0] <= target[1] and numbers.issuperset(range(target[0], target[1] + 1))

    found = [(text[start:end], targets) for start, end, targets in find_citations(text, names)]
    broken = [mark for mark, targets in found if not all(map(resolves, targets))]
    known = ", ".join(f"[{name}]" for name in ids) or f"[1] to [{len(contexts)}]"
    expected = f"{known}, or a source's name" if contexts else "none: no contexts"
    return tally(len(found), broken, "cites no context", expected, listed(m for m, _ in found))


def _given_ids(turn: Turn) -> list[str]:
    """The ids that the model was given to cite the contexts by. With none, it counts them."""
    contexts = turn.contexts or []
    given = [_ids_of(context, is_alone=len(contexts) == 1) for context in contexts]
    ids = [*dict.fromkeys(source_name(name) for names in given for name in names)]
    if not all(given) and all(_SLUG.fullmatch(name) for name in ids):
        return []  # among other names, "doc-7" is only a name
    if turn.contexts_were_listed:
        # An id that was logged beside the prompt may be a database's, unless they count from 1.
        return ids if _numbers(ids) == {*range(1, len(ids) + 1)} else []
    return ids


def _ids_of(context: Context, *, is_alone: bool) -> list[str]:
    fields = context.fields or {}
    # Attributes are text. A number under `index` is a chunk's place in its document.
    given = [fields[key] for key in _ID_KEYS if isinstance(fields.get(key), str)]
    if names := [*filter(None, map(as_name, [*given, fields.get("id")]))]:
        return names
    if _NUMBERED.fullmatch(source_name(context.source or "")):
        return [context.source or ""]
    # A block in a style that is not cut into passages still has their marks.
    # Beside other contexts, a numbered list is one passage's own.
    for style in (_LINE_MARK, _LIST_ITEM) if is_alone else (_LINE_MARK,):
        if not context.source and style.match(context.text):
            return [mark[mark.lastindex or 0] for mark in style.finditer(context.text)]
    return []


def _numbers(ids: list[str]) -> set[int]:
    return {int(found[1]) for name in ids if (found := _NUMBERED.fullmatch(name))}


def find_citations(text: str, names: Set[str]) -> Iterator[Citation]:
    links = {*_LINK_DEFINITION.findall(text)}
    for mark in _MARK.finditer(text):
        start, end = mark.span()
        inside = source_name((mark[1] or mark[2] or mark[3]).rpartition("†")[2])
        before = text[max(start - 2, 0) : start]
        following = _MARK.match(text, end) if links else None
        is_link_text = following and following[1] in links and not inside.isdecimal()
        is_link_label = mark[1] in links and (before.endswith("]") or text[end : end + 1] == ":")
        is_index = inside == "0" and before[-1:].isalnum()  # items[0]
        if is_link_text or is_link_label or is_index:
            continue
        targets = _targets(inside, names)
        closes_sentence = bool(before.strip() and _SENTENCE_END.match(text, end))
        if any(isinstance(t, str) and (t in names or _FILE_LIKE.search(t)) for t in targets):
            is_citation = True
        elif _LABEL.match(inside) or not any(isinstance(target, str) for target in targets):
            is_citation = bool(targets)
        else:  # words in brackets, which only their position tells from an aside
            is_aside = _EDITORIAL.fullmatch(inside) or PLACEHOLDER.fullmatch(mark[0])
            is_citation = closes_sentence and not is_aside and not before[-1].isalnum()
        if is_citation:
            yield Citation(start, end, targets)


def _targets(inside: str, names: Set[str]) -> list[tuple[int, int] | str]:
    if (whole := _unlabelled(inside, names)) in names and not _PLACES.fullmatch(whole):
        return [whole]  # a title may hold commas
    targets: list[tuple[int, int] | str] = []
    for part in _SEPARATOR.split(inside):
        name = _unlabelled(part.strip(), names)
        if (places := _PLACES.fullmatch(name)) and name not in names:
            targets.append((int(places[1]), int(places[2] or places[1])))
        elif name:
            targets.append(name)
    return targets


def _unlabelled(part: str, names: Set[str]) -> str:
    """The name in "source: terms.pdf p. 4". A missing "doc-2" is not the second context."""
    if part in names:
        return part
    label = _LABEL.match(part)
    if label and not (label[0][-1] in "-_" and any(n.startswith(label[0]) for n in names)):
        part = part[label.end() :]
    return _LOCATOR.sub("", part).strip(" ,\"'*")
