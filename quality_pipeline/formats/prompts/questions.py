"""The user's own words, out of the template around them."""

import re

_QUESTION_WORDS = (
    r"(?:(?:user|customer)(?:'s)?[ _])?(?:question|query)|pregunta|frage|pergunta|pertanyaan"
    r"|问题|質問"
)
_ANSWER_WORDS = r"(?:helpful |final |your )?answer|response|respuesta|réponse|antwort|resposta|回答"
_MARKDOWN = r"[ \t#*]{0,12}+"
_COLON = r"\*{0,2} ?[:：]\*{0,2}"
# These start at a newline, which is several times faster to search for than `^`.
_QUESTION_LABEL = re.compile(rf"\n{_MARKDOWN}(?i:{_QUESTION_WORDS})(?:{_COLON}|(?=\r?\n))")
_INLINE_QUESTION_LABEL = re.compile(r"Question:")
_ANSWER_CUE = re.compile(rf"\n{_MARKDOWN}(?i:{_ANSWER_WORDS}){_COLON}")
_QUESTION_TAG = re.compile(r"<((?:user_)?(?:question|query))>")
_QUESTION_MARKS = ("?", "？")
MAX_TRAILING_QUESTION_CHARACTERS = 500


def labelled_question(text: str) -> str | None:
    """What question tags enclose, or what follows the last "Question:"."""
    if "</" in text and (tags := list(_QUESTION_TAG.finditer(text))):
        question, closed, _ = text[tags[-1].end() :].partition(f"</{tags[-1][1]}>")
        if closed and question.strip():
            return question.strip()
    if ":" not in text and "：" not in text and "\n" not in text:
        return None
    text = "\n" + text
    label = _last_label(text, 0, len(text))
    return (_before_answer_cue(text[label.end() :]) or None) if label else None


def starts_with_question_label(text: str) -> bool:
    return bool(_QUESTION_TAG.match(text) or _QUESTION_LABEL.match("\n" + text[:40]))


def question_among(pieces: list[str]) -> str | None:
    """The question in what is left of a message once its context blocks are cut out."""
    for piece in reversed(pieces):
        if question := labelled_question(piece):
            return question
    candidates = [_without_lead_in(piece) for piece in pieces[:-1]]
    candidates.append(_before_answer_cue(pieces[-1]))
    for candidate in reversed(candidates):
        if "?" in candidate or "？" in candidate:
            return candidate
    return next(filter(None, reversed(candidates)), None)


def end_of_context(text: str, start: int, limit: int) -> int:
    """Where context that has no closing marker gives way to the question or the answer's cue."""
    label = _last_label(text, start, limit)
    # An FAQ passage has "Question:" too, but there an answer follows it.
    if label and not _is_answered(text, label.end(), limit):
        return label.start()
    if (tag := _QUESTION_TAG.search(text, start, limit)) is not None:
        return tag.start()
    cues = list(_ANSWER_CUE.finditer(text, start, limit))
    if cues and not text[cues[-1].end() : limit].strip():
        return cues[-1].start()
    return limit


def split_trailing_question(content: str) -> tuple[str, str] | None:
    """Passages, and the unlabelled question in their last paragraph."""
    for separator in ("\n\n", "\n"):
        passages, found, last = content.rstrip().rpartition(separator)
        if (
            found
            and last.endswith(_QUESTION_MARKS)
            and len(last) < MAX_TRAILING_QUESTION_CHARACTERS
        ):
            return passages, last
    return None


def _last_label(text: str, start: int, limit: int) -> re.Match[str] | None:
    labels = list(_QUESTION_LABEL.finditer(text, start, limit)) or list(
        _INLINE_QUESTION_LABEL.finditer(text, start, limit)
    )
    return labels[-1] if labels else None


def _is_answered(text: str, start: int, limit: int) -> bool:
    cue = _ANSWER_CUE.search(text, start, limit)
    return cue is not None and bool(text[cue.end() : limit].strip())


def _before_answer_cue(text: str) -> str:
    cue = _ANSWER_CUE.search(text)
    return (text[: cue.start()] if cue else text).strip().removesuffix(" Answer:").rstrip("; ")


def _without_lead_in(text: str) -> str:
    """Drop a last line such as "Here are the documents:"."""
    text = text.strip()
    return text.rpartition("\n")[0].strip() if text.endswith((":", "：")) else text
