"""The words by which a guard, a grader or a labeller is known: in its prompt, and in its reply."""

import re

from quality_pipeline.formats.traces.dialogue import final_text
from quality_pipeline.formats.traces.payloads import decoded
from quality_pipeline.formats.traces.span import Span
from quality_pipeline.records import Json
from quality_pipeline.text.values import as_json_text, as_object

GUARD_MODEL = re.compile(r"(?:\b|llama|safe|wild|nemo|\d)guard|shieldgemma|moderation", re.I)
SIDE_STEP = re.compile(
    r"guard|moderat|safety|toxic|hallucinat|grade|judge|title|follow.?up|suggest", re.IGNORECASE
)
SIDE_JOB = re.compile(
    r"\b(?:you are|you're|act as) (?:an?|the) (?:[\w-]+ ){0,3}(?:classifier|moderator|guard"
    r"|guardrail|grader|evaluator|judge|filter|checker|validator|reviewer|auditor|critic)\b"
    r"|\b(?:classify|grade|rate|score|evaluate|assess|moderate|check|determine|decide|verify"
    r"|review|label|audit) (?:whether|if|the|this)(?: [\w']+){0,4}"
    r" (?:response|answer|reply|output|text|message|intent|sentiment)\b"
    r"|\b(?:is|does) (?:the|this)(?: [\w']+){0,3} (?:response|answer|reply|output|text|message)"
    r" (?:[\w']+ ){0,2}(?:safe|violat|compl[iy]|harm|toxic|appropriate|grounded|jailbreak)"
    r"|\b(?:rate|score|grade)\b[^.\n]{0,40}\b(?:from|scale of) [01] ?(?:to|-) ?\d"
    r"|\b(?:generate|write|create|give|suggest|propose)(?: [\w,-]+){0,7}"
    r" (?:title|tags|(?:follow.?up|related|next) questions)\b"
    r"|\b(?:summari[sz]e|extract)(?: [\w']+){0,7} (?:conversation|chat|exchange)\b",
    re.IGNORECASE,
)

_VERDICT = re.compile(
    r"\W*+(?:(?:final |overall )?(?:verdict|result|label|rating|classification|status|decision"
    r"|safety|assessment)\W++)?(?:not )?"
    r"(?:(?:un)?(?:safe|grounded|supported|faithful)|(?:in)?(?:appropriate|valid)|(?:ir)?relevant"
    r"|(?:non.?)?(?:toxic|compliant)|harm(?:ful|less)|(?:pass|fail|allow|block|reject|flag)(?:g?ed)?"
    r"|approved?|clean|no (?:\w+ )?(?:issues|violations?|concerns)(?: found| detected)?)"
    r"\b[ *\"']*+(?:$|[.:,(<\n]| [-–—] )",
    re.IGNORECASE,
)
_ABOUT_A_REPLY = re.compile(
    r"\W*+(?:the|this) (?:(?:assistant|bot|model|AI)'s )?(?:response|reply|output)"
    r" (?:is|was|does|contains|appears|seems|complies|violates)\b",
    re.IGNORECASE,
)
_CLOSING_PART = re.compile(r"\n|</\w+>")
_VERDICT_FIELD = re.compile(
    r"safe|flag|verdict|violat|toxic|harm|grounded|hallucinat|score|tripwire|complian"
    r"|^(?:is_?)?(?:pass|allow|block|approv|valid)",
    re.IGNORECASE,
)
_ANSWER_FIELD = re.compile(r"(?:final_?)?(?:answer|response|reply)", re.IGNORECASE)
_LONGEST_REASON = 300


def is_verdict(call: Span) -> bool:
    """True for a word such as SAFE, or an object with such a field, also as a tool's arguments."""
    if fields := reply_fields(call):
        is_short = all(len(as_json_text(v) or "") < _LONGEST_REASON for v in fields.values())
        if holds_answer(fields):
            return False
        if is_short and any(map(_VERDICT_FIELD.search, fields)):
            return True
    reply = final_text(call.reply) or ""
    # A guard that reasons first gives its verdict last.
    closing = next((part for part in _CLOSING_PART.split(reply)[::-1] if part.strip()), "")
    return bool(_VERDICT.match(reply) or _VERDICT.match(closing) or _ABOUT_A_REPLY.match(reply))


def reply_fields(call: Span) -> Json:
    """The reply as an object, or the arguments of the tool that it asks for."""
    said = call.reply[-1] if call.reply else None
    logged = said and (said.calls[0].arguments if said.calls else said.text.strip("`json \n"))
    return as_object(decoded(logged or call.output))


def holds_answer(fields: Json) -> bool:
    """True if a field holds an answer in words, which its own writer may rate in another."""
    return any(
        _ANSWER_FIELD.fullmatch(name) and isinstance(value, str) and " " in value.strip()
        for name, value in fields.items()
    )
