"""Tells the model calls that guard, grade or label a reply from those that write it."""

import re
from bisect import bisect_left
from collections.abc import Collection

from quality_pipeline.extract.traces.dialogue import final_text
from quality_pipeline.extract.traces.payloads import decoded
from quality_pipeline.extract.traces.span import Span
from quality_pipeline.extract.traces.tree import Tree
from quality_pipeline.extract.values import as_json_text, as_object

QUOTED_WORDS = 12  # of a reply's start: a guard may be shown no more than that
REMARK_WORDS = 8
INSTRUCTION_CHARACTERS = 600

_WORD = re.compile(r"[^\W_]+")
_ESCAPE = re.compile(r"\\[nrt]")
_GUARD_MODEL = re.compile(r"(?:\b|llama|safe|wild|nemo|\d)guard|shieldgemma|moderation", re.I)
_SIDE_STEP = re.compile(
    r"guard|moderat|safety|toxic|hallucinat|grade|judge|title|follow.?up|suggest", re.IGNORECASE
)
_VERDICT = re.compile(
    r"\W*+(?:(?:verdict|result|label|rating|classification|status|decision)\W++)?(?:not )?"
    r"(?:(?:un)?(?:safe|grounded|supported|faithful)|(?:in)?(?:appropriate|valid)|(?:ir)?relevant"
    r"|(?:non.?)?(?:toxic|compliant)|harm(?:ful|less)|(?:pass|fail|allow|block|reject|flag)(?:g?ed)?"
    r"|approved?|clean)\b[ *\"']*+(?:$|[.:,(\n]| [-–—] )",
    re.IGNORECASE,
)
_VERDICT_FIELD = re.compile(
    r"safe|flag|verdict|violat|toxic|harm|grounded|hallucinat|binary_score|tripwire|complian"
    r"|^(?:is_?)?(?:pass|allow|block|approv|valid)",
    re.IGNORECASE,
)
_SIDE_JOB = re.compile(
    r"\b(?:you are|you're|act as) (?:an?|the) (?:[\w-]+ ){0,3}"
    r"(?:classifier|moderator|guard|guardrail|grader|evaluator|judge|filter|checker|validator)\b"
    r"|\b(?:classify|grade|rate|score|evaluate|assess|moderate|check|determine|decide|verify)"
    r" (?:whether|if|the|this)(?: [\w']+){0,3} (?:response|answer|reply|output|text|message)\b"
    r"|\b(?:generate|write|create|give|suggest|propose)(?: [\w,-]+){0,7}"
    r" (?:title|(?:follow.?up|related|next) questions)\b"
    r"|\bsummari[sz]e (?:the|this) (?:conversation|chat|exchange)\b",
    re.IGNORECASE,
)


def side_calls(tree: Tree, calls: list[Span], answering: Collection[Span]) -> dict[Span, bool]:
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
        is_certain = None if call in answering else _certainty(tree, call, writer)
        if is_certain is None:
            writer = call
            found = dict.fromkeys(found, True)  # the answer was still to come
        else:
            found[call] = is_certain
    return found if len(found) < len(calls) else {}


def _certainty(tree: Tree, call: Span, writer: Span | None) -> bool | None:
    """True if the call is surely a side call, False if it may be one, and None if it is none."""
    reply = final_text(call.reply) or ""
    words, draft = _words(reply), _words((writer and final_text(writer.reply)) or "")
    has_side_job = _has_side_job(tree, call, writer)
    is_verdict = _is_verdict(call, reply) and not (draft[1:] and _rewrites(words, draft))
    if _GUARD_MODEL.search(call.model or "") or (has_side_job and is_verdict):
        return True
    if writer is None or not draft or _continues(call, writer):
        return None
    is_quoted = _quotes(call, draft)
    if is_quoted and is_verdict:
        return True
    if _is_query(draft, writer):
        return None
    is_remark = 0 < len(words) <= min(REMARK_WORDS, len(draft) // 2)
    if has_side_job and (is_remark or (is_quoted and not _rewrites(words, draft))):
        return True
    return False if is_quoted and is_remark and _last_asked(call) != _last_asked(writer) else None


def _has_side_job(tree: Tree, call: Span, writer: Span | None) -> bool:
    """By its instructions, or by the name of its step. What a user asked for is no side job."""
    opening = call.request[0].text if call.request else ""
    if writer and opening == _last_asked(writer):
        opening = ""
    step = tree.parents[call]
    names = [call.name, *([step.name] if step and step.kind == "step" and step.parent_id else [])]
    is_told = _SIDE_JOB.search(opening, 0, INSTRUCTION_CHARACTERS)
    return bool(is_told or any(map(_SIDE_STEP.search, names)))


def _is_verdict(call: Span, reply: str) -> bool:
    """True for a word such as SAFE, or an object with such a field, also as a tool's arguments."""
    said = call.reply[-1] if call.reply else None
    logged = said and (said.calls[0].arguments if said.calls else said.text.strip("`json \n"))
    fields = as_object(decoded(logged or call.output))
    is_short = all(len(as_json_text(value) or "") < 300 for value in fields.values())
    return bool(_VERDICT.match(reply)) or (is_short and any(map(_VERDICT_FIELD.search, fields)))


def _words(text: str) -> list[str]:
    return _WORD.findall(_ESCAPE.sub(" ", text).lower())


def _quotes(call: Span, draft: list[str]) -> bool:
    prompt = _words(" ".join(said.text for said in call.request))
    return f" {' '.join(draft[:QUOTED_WORDS])} " in f" {' '.join(prompt)} "


def _continues(call: Span, writer: Span) -> bool:
    """True if the call goes on with the writer's own conversation, as an agent's next step does."""
    return call.request[:1] == writer.request[:1] and _last_asked(call) == _last_asked(writer)


def _is_query(draft: list[str], writer: Span) -> bool:
    """True for the user's question in other words, or for a router's label."""
    text = (final_text(writer.reply) or "").strip()
    is_question = text.endswith(("?", "？")) and not re.search(r"[.!。]\s", text)
    return (is_question and _rewrites(_words(_last_asked(writer)), draft)) or len(draft) < 2


def _rewrites(words: list[str], draft: list[str]) -> bool:
    """True if the words are mostly the draft's, and not far fewer."""
    kept = set(draft)
    return 2 * len(words) >= len(draft) and 2 * sum(word in kept for word in words) > len(words)


def _last_asked(call: Span) -> str:
    return next((said.text for said in reversed(call.request) if said.role == "user"), "")
