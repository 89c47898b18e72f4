"""Tells the model calls that guard, grade or label a reply from those that write it.

Such a call is known by its model, its English instructions, its step's name, or a verdict such as
`SAFE` on a reply that it was shown. Its tokens still count.
"""

import re
from bisect import bisect_left
from collections.abc import Callable, Collection

from quality_pipeline.formats.traces import side_wording
from quality_pipeline.formats.traces.dialogue import final_text
from quality_pipeline.formats.traces.span import Span
from quality_pipeline.formats.traces.tree import Tree

QUOTED_WORDS = 12  # of a reply's start: a guard may be shown no more than that
REMARK_WORDS = 8
LABEL_WORDS = 3
INSTRUCTION_CHARACTERS = 600

_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"  # Thai, Lao, kana and Han
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+")
_ESCAPE = re.compile(r"\\[nrt]")
_SPEAKERS = ("assistant", "ai", "bot", "chatbot")


def side_calls(
    tree: Tree, calls: list[Span], answering: Collection[Span], has_contexts: Callable[[Span], bool]
) -> dict[Span, bool]:
    """The calls whose reply is not for the user, each with whether that is certain.

    `calls` are in order of time, and those in `answering` are known to write answers. One call
    is always left, since an application may itself be a classifier.
    """
    if len(calls) < 2:
        return {}
    lookups = sorted(span.start for span in tree.of_kind("retriever", "tool"))
    found: dict[Span, bool] = {}
    writer: Span | None = None
    for call in calls:
        # What was written before a search or a tool's call was a query or a plan.
        if writer and bisect_left(lookups, writer.end) < bisect_left(lookups, call.start):
            writer = None
        is_certain = None if call in answering else _certainty(tree, call, writer, has_contexts)
        if is_certain is None:
            writer = call
            found = dict.fromkeys(found, True)  # the answer was still to come
        else:
            found[call] = is_certain
    return found if len(found) < len(calls) else {}


def _certainty(
    tree: Tree, call: Span, writer: Span | None, has_contexts: Callable[[Span], bool]
) -> bool | None:
    """True if the call is surely a side call, False if it may be one, and None if it is none."""
    words, draft = _words(_reply(call)), _words(_reply(writer))
    has_side_job, is_rewrite = _has_side_job(tree, call, writer), _rewrites(words, draft)
    is_verdict = side_wording.is_verdict(call) and not (draft[1:] and is_rewrite)
    if side_wording.GUARD_MODEL.search(call.model or "") or (has_side_job and is_verdict):
        return True
    if writer is None or not draft or _continues(call, writer):
        return None
    prompt = _words(" ".join(said.text for said in call.request))
    is_quoted, is_asked_anew = _quotes(prompt, draft), _last_asked(call) != _last_asked(writer)
    if is_quoted and is_verdict and (is_asked_anew or len(words) <= LABEL_WORDS):
        return True
    fields = side_wording.reply_fields(call)
    if _is_query(draft, writer) or side_wording.holds_answer(fields):
        return None
    if has_contexts(call) and not has_contexts(writer):
        return None  # a search that has no span came between them
    is_remark = 0 < len(words) <= min(REMARK_WORDS, len(draft) // 2)
    if has_side_job and (is_remark or (is_quoted and not is_rewrite)):
        return True
    if not is_quoted:
        # It saw neither the contexts nor what was written from them.
        is_label = is_remark and len(words) <= LABEL_WORDS
        return (is_label and has_contexts(writer) and not has_contexts(call)) or None
    is_data = bool(fields) and not is_rewrite and not any(said.calls for said in call.reply)
    if is_data and any(_quotes(prompt, [speaker, *draft]) for speaker in _SPEAKERS):
        return True  # it was drawn from a transcript, as tags and memories are
    return False if is_asked_anew and (is_remark or is_data) else None


def _has_side_job(tree: Tree, call: Span, writer: Span | None) -> bool:
    """By its instructions, or by the name of its step. What a user asked for is no side job."""
    opening = call.request[0].text if call.request else ""
    if writer and opening == _last_asked(writer):
        opening = ""
    step = tree.parents[call]
    names = [call.name, *([step.name] if step and step.kind == "step" and step.parent_id else [])]
    is_told = side_wording.SIDE_JOB.search(opening, 0, INSTRUCTION_CHARACTERS)
    return bool(is_told or any(map(side_wording.SIDE_STEP.search, names)))


def _reply(call: Span | None) -> str:
    return (call and final_text(call.reply)) or ""


def _words(text: str) -> list[str]:
    return _WORD.findall(_ESCAPE.sub(" ", text).lower())


def _quotes(prompt: list[str], draft: list[str]) -> bool:
    return f" {' '.join(draft[:QUOTED_WORDS])} " in f" {' '.join(prompt)} "


def _continues(call: Span, writer: Span) -> bool:
    """True if the call goes on with the writer's own conversation, as an agent's next step does."""
    return call.request[:1] == writer.request[:1] and _last_asked(call) == _last_asked(writer)


def _is_query(draft: list[str], writer: Span) -> bool:
    """True for the user's question in other words, or for a router's label."""
    text = _reply(writer).strip()
    is_question = text.endswith(("?", "？")) and not re.search(r"[.!。]\s", text)
    return (is_question and _rewrites(_words(_last_asked(writer)), draft)) or len(draft) < 2


def _rewrites(words: list[str], draft: list[str]) -> bool:
    """True if the words are mostly the draft's, and not far fewer."""
    kept = set(draft)
    return 2 * len(words) >= len(draft) and 2 * sum(word in kept for word in words) > len(words)


def _last_asked(call: Span) -> str:
    return next((said.text for said in reversed(call.request) if said.role == "user"), "")
