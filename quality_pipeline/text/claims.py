"""Cut an answer into claims: the sentences and list items that assert something.

Every pattern here is anchored or bounded, since answers are untrusted and may be huge.
"""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from quality_pipeline.text.answer_text import answer_text

_SENTENCE_END = re.compile(
    r"[.!?。！？؟।\n](?:(?<=\n)|(?<=[。！？])[」』”）]?|[\"'”’)\]*]{0,3}(?=\s)"
    r"|(?<=[a-z]{3}\.)(?=[A-Z][a-z]{0,9} [a-z]))"  # scraped text loses the space after a stop
)
_NEVER_FINAL = frozenset(
    "mr mrs ms dr prof sen rep gov gen lt col sgt capt rev mt vs v cf e.g i.e approx ca "  # noqa: SIM905
    "z.b bzw ggf inkl d.h sra mme mlle p.ej т.е".split()
)
_SOMETIMES_FINAL = frozenset(
    "inc ltd co corp jr sr st ave blvd rd dept etc al no nr fig vol art sec min max hr hrs oz lb "  # noqa: SIM905
    "lbs ft tsp tbsp pp est incl ext tel usw jan feb mar apr jun jul aug sep sept oct nov dec "
    "ph.d руб".split()
)
_INITIALS = re.compile(r"(?:[^\W\d]\.){0,4}[^\W\d]")
_SENTENCE_OPENER = re.compile(
    r"\s{1,9}(?:The|Th(?:is|at|ese|ere|ey)|It|He|She|We|You|Your|Our|I|An?|In|On|If|For|But|"
    r"However|Please|Der|Die|Das)\b(?!\.)"
)
_CAPITAL = re.compile(r"\s{1,9}[A-Z]")
_GERMAN_ORDINAL = re.compile(
    r" (?:Januar|Februar|März|April|Mai|Ju[nl]i|August|(?:Sept|Nov|Dez)ember|Oktober|Jahrhundert)\b"
)

_LIST_MARKER = re.compile(
    r"(?:[-*+>–—]\s+|[•◦▪●·・]\s*|\(?(?:\d{1,3}|[a-z])[.)]\s+|\d{1,2}[、）]|\[[ xX]\]\s+|"
    r"Step \d{1,2}[:.]\s+){1,4}"
)
_INLINE_NUMBER = re.compile(r"(?<=[.:;!]) \d{1,2}\. ")
_HEADING = re.compile(r"#{1,6}\s|\*\*[^*.!。\d]{1,80}\*\*$")
_TABLE_RULE = re.compile(r"[\s:]*+\|?[\s:]*+-[-\s:|]*+$")
_LINK = re.compile(r"!?\[([^\[\]]{0,200})\]\([^()\s]{1,500}\)")
_SOURCE_WORD = r"(?:sources?|passages?|doc(?:ument)?s?|context|chunk|ref|citation)"
_CITATION = re.compile(
    r" ?(?:\[\^?\d{1,3}(?:[,;–-] ?\d{1,3}){0,9}\](?:\([^()\s]{1,500}\))?"
    rf"|\[{_SOURCE_WORD}[\s:_#\d-][^\[\]]{{0,120}}\]"
    r"|\[[\w/#-]{1,80}(?:\.[a-z]{2,4}(?:#[\w-]{1,40})?|[-_]\d{1,6})\](?!\()"
    rf"|\((?:see |from )?{_SOURCE_WORD}(?::| ?#?\d)[^()]{{0,120}}\)"
    r"|【[\d:]{1,9}(?:†[^【】]{0,80})?】)",
    re.IGNORECASE,
)
_EMPHASIS = re.compile(r"(?<![\w*])([*_])(?=\S)([^*_]{1,200})\1(?![\w*])")
_HTML_TAG = re.compile(r"</?(?:b|i|p|br|em|strong|ul|ol|li|div|span|code|sup) ?/?>")
_WORD_CHARACTER = re.compile(r"[^\W_]")

_COURTESY = re.compile(
    r"(?:(?:hello|hi|hey|greetings|good (?:morning|afternoon|evening|luck)|sure(?: thing)?|"
    r"(?:yes,? )?(?:you|that)(?: are| is|['’]re|['’]s) (?:absolutely )?(?:correct|right)|"
    r"certainly|of course|absolutely|ok(?:ay)?|alright|great|got it|no problem|my pleasure|enjoy|"
    r"(?:that(?: ?['’]s| is) an? |what an? )?(?:great|good|excellent) question|cheers|"
    r"thanks?(?: you)?(?: (?:so|very) much)?|you(?:['’]re| are) (?:very |most )?welcome|"
    r"(?:good)?bye|take care|(?:best|kind) regards|"
    r"(?:i(?:['’]m| am) )?(?:so )?sorry|i apologi[sz]e|"
    r"hola|gracias|de nada|bonjour|merci(?: beaucoup)?|de rien|hallo|guten tag|danke|vielen dank|"
    r"gerne?(?: geschehen)?|ciao|grazie|prego|olá|obrigad[oa]|bedankt|привет|здравствуйте|спасибо|"
    r"你好|您好|谢谢|不客气|好的|こんにちは|ありがとうございま(?:す|した)|どういたしまして|안녕하세요|감사합니다)"
    r"(?: there| again)?[\s,，、!！.。]{0,3}){1,4}\W{0,9}$"
    r"|(?:hello|hi|hey|dear),? \w{1,20}[!,.]?$"
    r"|(?:(?:please|just|sure|and),? )?(?:let (?:me|us) know|feel free to (?:ask|reach|let)|"
    r"(?:do not|don['’]t) hesitate|(?:i |we )?hope (?:this|that|it|these|you)\b|"
    r"thank(?:s| you) for|have a (?:great|nice|good|wonderful)|"
    r"(?:i(?:['’]m|['’]d| am| would)(?: be)? )?(?:happy|glad|here) (?:to|i could) (?:help|assist)|"
    r"i can (?:help|assist)\b|let me (?:check|look|explain|help)|"
    r"(?:i(?:['’]m| am) )?sorry (?:to hear|for|about)|(?:i apologi[sz]e|my apologies) (?:for|if)|"
    r"if you (?:have|need) (?:any )?(?:other |more |further |additional )?"
    r"(?:questions|help|assistance)[^\d@]{0,90}$|"
    r"espero que|j['’]espère que|ich hoffe|希望(?:这|能|对))",
    re.IGNORECASE,
)
_APOLOGY = re.compile(
    r"[\w '’]{0,12}(?:sorry|apolog|thank)[^,;]{0,80}[,;] (?:but |and )?", re.IGNORECASE
)
_LEAD_IN = re.compile(
    r"(?:\w{2,9}[,!] |based on [^,:]{1,60}, )?(?:here(?:['’]s| is| are)|below (?:is|are))\b"
    r"[^:]{0,200}(?::\s|:?$)",
    re.IGNORECASE,
)
_ANNOUNCEMENT = re.compile(r"\b(?:follow(?:s|ing)?|below|steps|summary|passages?)\b", re.IGNORECASE)
_SOURCE_LINE = re.compile(r"(?:sources?|references?|citations?):", re.IGNORECASE)
_DIGIT = re.compile(r"\d")

_MATERIAL = r"(?:passages?|documents?|contexts?|texts?|sources?|articles?|data|information)"
_UNKNOWN = re.compile(
    r"[(\"]?(?:note: )?(?:[^,;]{1,50}, ){0,2}(?:but |however |unfortunately |sorry )?(?:"
    r"i(?: do not| do ?n['’]t) (?:really )?(?:know|have|see)\b|"
    r"i(?: ?['’]m| am) (?:not sure|unable|not able)|"
    r"(?:i|we) (?:can ?not|can['’]t|could not|couldn['’]t|(?:was|were) (?:unable|not able) to) "
    r"(?:find|answer|say|tell|determine|confirm|locate)|i (?:can ?not|can['’]t) (?:provide|help)|"
    r"(?:it is |it['’]s )?(?:unable|not possible) to (?:answer|determine|provide)|"
    r"(?:there is |there['’]s |i have )?(?:no|not enough|insufficient) "
    r"(?:\w+ )?(?:information|mention)\b|"
    rf"(?:the|these|this) (?:\w+ )?{_MATERIAL} (?:provided |given )?(?:do|does|did)(?: not|n['’]t) "
    r"(?:\w+ly )?(?:provide|contain|mention|specify|say|include|state|address|cover|give|offer)|"
    r"(?:it|they) do(?:es)?(?: not|n['’]t) (?:\w+ly )?(?:mention|specify|"
    r"(?:provide|contain|give) (?:\w+ ){0,2}(?:information|details))|"
    rf"none (?:of|mentioned in) the (?:\w+ )?{_MATERIAL}|"
    r"passages? \d[\d, and]{0,12}do(?:es)?(?: not|n['’]t) (?:provide|contain|mention)|"
    r"(?:the answer|that|this|it) is (?:unknown|unclear|not (?:known|mentioned|specified))\W{0,3}$|"
    r"no lo sé|je ne sais pas|(?:ich weiß (?:es )?|das weiß ich )nicht|non lo so|não sei|я не знаю|"
    r"我不知道|(?:わ|分)かりません)",
    re.IGNORECASE,
)
_NOT_IN_THE_MATERIAL = re.compile(
    r" (?:not (?:\w+ly )?(?:mentioned|specified|stated)(?:\W{0,3}$| in )|"
    rf"(?:not|cannot be) (?:\w+ly )?(?:provided|given|found|determined|answered) "
    rf"(?:in|from|based \w{{0,7}} ?on) (?:\w+ ){{1,2}}{_MATERIAL})"
)
_GAP_HINT = re.compile(r"n(?:ot|o |on[e ]|['’]t|able|known|clear|suff|icht|e sais|ão)|не|不|ません")
_CONTRAST = re.compile(r"[,;] (?:but|however|although),? |; ", re.IGNORECASE)

BARE_REPLY = re.compile(
    r"(?:(?P<yes>yes|yeah|yep|correct|ja|oui|s[íìi]|sim|да|はい|是的?|对)"
    r"|no|nope|nein|non|não|nee|нет|いいえ|不是?)"
    r"(?:,? (?:it|you|they|we|there) (?:is|are|was|were|do|does|did|can|will|has|have|may|ca|wo)"
    r"(?: ?not|n['’]t)?)?\W{0,3}$",
    re.IGNORECASE,
)
_LONGEST_FILLER = 40
_EMPHATIC = re.compile(
    r"(?:(?:yes|no|indeed|exactly|definitely|absolutely|certainly|of course|right|not at all|not"
    r"|oh|yeah|me too|same here|that['’]s (?:it|all))"
    r"\b\W{0,3}){1,6}$",
    re.IGNORECASE,
)
_ASKING = (
    r"(?:is|are|was|were|do|does|did|can|could|would|will|shall|should|may|have|has|"
    r"what|which|how|when|where|who|why)(?:n['’]t)?"
)
_OPENS_QUESTION = re.compile(rf"{_ASKING}\b|¿", re.IGNORECASE)
_TURN_TO_QUESTION = re.compile(
    rf"(?:[,;:] | [-–—]{{1,2}} |[–—]| \((?=\w{{1,9}} you))(?:(?:so|and|but|or) )?(?:{_ASKING}\b|"
    r"any(?:thing)? |want |need |(?:ok(?:ay)?|right|correct|alright|sounds? good)\?)|[,;] ¿|，",
    re.IGNORECASE,
)
# A clause that asks, or only prepares the question: "To find your order, may I have its number?"
_NO_STATEMENT = re.compile(
    rf"(?:(?:so|and|but|or|also),? )?(?:{_ASKING}|if|to|in|for|before|once|after|just|as|about|"
    r"regarding|based|given|with|on|of|from|out|by|while|since|because|according|you mean)\b"
    r"|¿|.{0,20}(?:请问|如果|为了|关于|[吗呢]|[您你]是)",
    re.IGNORECASE,
)


class Line(NamedTuple):
    """A line of an answer as plain text."""

    number: int  # its index in `splitlines`
    text: str
    written: str  # the text, blank where a table's column names were put in


def split_claims(answer: str) -> list[str]:
    """The answer's assertions, in order, without markup or citation marks. Code is left out."""
    claims = [
        claim
        for line in prose_lines(answer_text(answer))
        for sentence in split_sentences(line.text)
        if (claim := assertion(sentence))
    ]
    if len(claims) == 1 and BARE_REPLY.match(claims[0]):
        return claims  # alone, a "Yes" is all that the answer asserts
    return [claim for claim in claims if len(claim) > _LONGEST_FILLER or not _is_filler(claim)]


def _is_filler(claim: str) -> bool:
    return bool(BARE_REPLY.match(claim) or _EMPHATIC.match(claim))


def split_sentences(text: str) -> list[str]:
    """Sentences and lines, each a verbatim piece of the text."""
    sentences = []
    start = 0
    for match in _SENTENCE_END.finditer(text):
        stop, end = match.span()
        # No abbreviation is this long, which settles most stops without a call.
        if (
            text[stop] == "."
            and not text[stop - 7 : stop].isalpha()
            and _continues(text, start, stop)
        ):
            continue
        if sentence := text[start:end].strip():
            sentences.append(sentence)
        start = end
    if rest := text[start:].strip():
        sentences.append(rest)
    return sentences


def _continues(text: str, start: int, stop: int) -> bool:
    """Whether the full stop at `stop` ends an abbreviation or an ordinal, not the sentence."""
    word = text[stop - 9 if stop > 9 else 0 : stop].rpartition(" ")[2]
    if len(word) > 7:
        return False
    if word == "CA":  # the state, not "circa"
        return False
    word = word.lstrip("(\"'").lower()
    if word in _NEVER_FINAL:
        return True
    if word.isdigit():
        return len(word) < 3 and bool(_GERMAN_ORDINAL.match(text, stop + 1))
    if word in ("no", "a.m", "p.m", "etc", "min", "max", "art"):
        is_reply = word == "no" and stop - start < 4
        return not is_reply and not _CAPITAL.match(text, stop + 1)
    if word in _SOMETIMES_FINAL or (word[-2:-1] in ("", ".") and _INITIALS.fullmatch(word)):
        return not _SENTENCE_OPENER.match(text, stop + 1)
    return False


def prose_lines(answer: str) -> Iterator[Line]:
    """Lines as plain text, without code, headings or list markers. A table row is one line."""
    lines = {n: text for n, line in enumerate(answer.splitlines()) if (text := line.strip())}
    in_code = False
    columns: list[str] = []
    for (number, line), following in zip(lines.items(), [*lines.values(), ""][1:], strict=True):
        if line.startswith(("```", "~~~")) and line.count("```") < 2:
            in_code = not in_code
        elif in_code or (following and _HEADING.match(line)):
            continue
        elif "|" not in line:
            columns = []
            for item in _inline_items(_plain(line)):
                yield Line(number, item, item)
        elif _TABLE_RULE.match(following):
            columns = _cells(line)
        elif _TABLE_RULE.match(line):
            continue
        elif columns:
            blanks, cells = [" " * len(name) for name in columns], _cells(line)
            yield Line(number, _table_row(columns, cells), _table_row(blanks, cells))
        else:
            yield Line(number, text := _plain(line.strip("|")), text)


def _inline_items(line: str) -> list[str]:
    """Separates a list that was written on one line: "Do this: 1. Wash it. 2. Dry it."."""
    return _INLINE_NUMBER.split(line) if " 2. " in line else [line]


def _cells(row: str) -> list[str]:
    return [_plain(cell.strip()) for cell in row.strip("|").split("|")]


def _table_row(columns: list[str], cells: list[str]) -> str:
    names = columns[: len(cells)] + [""] * (len(cells) - len(columns))
    pairs = zip(names, cells, strict=True)
    return "; ".join(f"{name[:80]}: {cell}" if name else cell for name, cell in pairs if cell)


def _plain(line: str) -> str:
    if "[" in line or "(" in line or "【" in line:
        line = _LINK.sub(r"\1", _CITATION.sub("", line))
    if "<" in line:
        line = _HTML_TAG.sub(" ", line)
    line = line.replace("**", "").replace("`", "").strip()
    if line.startswith(("# ", "##")):
        line = line.lstrip("# ")
    if marker := _LIST_MARKER.match(line):
        line = line[marker.end() :]
    if "*" in line or "_" in line:
        line = _EMPHASIS.sub(r"\2", line)
    return line


def mask_markup(line: str, mask: str) -> str:
    """The line at its own length, with `mask` over the markup that holds letters or digits."""

    def but_for_label(link: re.Match[str]) -> str:
        return link.string[link.start() : link.end(1)].ljust(len(link[0]), mask)

    line = _LINK.sub(but_for_label, _CITATION.sub(lambda found: mask * len(found[0]), line))
    if marker := _LIST_MARKER.match(line, len(line) - len(line.lstrip())):
        line = mask * marker.end() + line[marker.end() :]
    return _HTML_TAG.sub(lambda found: mask * len(found[0]), line)


def assertion(sentence: str) -> str | None:
    """The part of a sentence that asserts something, if any."""
    if lead_in := _LEAD_IN.match(sentence):
        sentence = sentence[lead_in.end() :].strip()
    if _admits_a_gap(sentence):
        parts = _CONTRAST.split(sentence, maxsplit=4)
        sentence = ", but ".join(part for part in parts if not _admits_a_gap(part))
    last = sentence.rstrip("\"'”’)」』 !")[-1:]
    if not last or not _WORD_CHARACTER.search(sentence):
        return None
    if last in "?？؟":
        statement = _before_question(sentence)
        return assertion(statement) if statement else None
    if last in ":：" and not _states_a_figure(sentence):
        return None
    if _COURTESY.match(sentence.lstrip("¡")):
        return _after_courtesy(sentence)
    return None if _SOURCE_LINE.match(sentence) else sentence


def _before_question(sentence: str) -> str | None:
    """The statement in "Your refund was sent, is there anything else?"."""
    for turn in islice(_TURN_TO_QUESTION.finditer(sentence), 4):
        statement = sentence[: turn.start()].strip()
        if "?" in statement or "？" in statement or "؟" in statement:
            return None
        is_clause = statement.count(" ") >= 2 or (turn[0] == "，" and len(statement) > 6)
        main = statement
        if _NO_STATEMENT.match(main) and not _OPENS_QUESTION.match(main):
            main = main.partition(", ")[2]  # "If it is unused, you get a refund"
            is_clause = main.count(" ") >= 2
        if is_clause and not _NO_STATEMENT.match(main):
            return statement
    return None


def _after_courtesy(sentence: str) -> str | None:
    """What follows an apology or thanks: "Sorry for the wait, your refund was sent"."""
    opening = _APOLOGY.match(sentence)
    rest = sentence[opening.end() :] if opening else ""
    if rest.count(" ") < 3 or _COURTESY.match(rest) or _admits_a_gap(rest):
        return None
    return rest


def _admits_a_gap(text: str) -> bool:
    """Whether the text says that something is not known, which asserts nothing of the subject."""
    if not _GAP_HINT.search(text.lower()):  # far cheaper than the patterns, and usually enough
        return False
    return bool(_UNKNOWN.match(text) or _NOT_IN_THE_MATERIAL.search(text))


def _states_a_figure(lead_in: str) -> bool:
    """Tells "The plan costs $5 and includes:" from "Follow these 5 steps:"."""
    return (
        lead_in.count(" ") > 4
        and bool(_DIGIT.search(lead_in))
        and not _ANNOUNCEMENT.search(lead_in)
    )
