"""One bad turn's cause. Where the evidence is middling, it is unclear."""

from collections.abc import Sequence
from typing import NamedTuple

from quality_pipeline.insights.causes.fit import fit_of
from quality_pipeline.records import Problem, ToolCall, Turn
from quality_pipeline.scoring.evidence import exchange_of

_LONGEST_QUOTE = 500
_FAILURES = {"provider_error": "provider_error", "incomplete_answer": "cut_off"}


class BadTurn(NamedTuple):
    turn: Turn
    problem: Problem
    useful: list[bool] | None = None  # for each context, if an LLM judged that
    contradicted: Sequence[str] = ()  # the passages that a claim contradicts
    has_text: bool = True


class Finding(NamedTuple):
    """It holds no logged text, only where that is."""

    reason: str
    source: str | None = None  # the name of the context's source, or of the tool
    place: int | None = None  # of that context or call, from 0
    quote_start: int | None = None  # in the context's text
    quote_end: int | None = None


def diagnose(bad: BadTurn, context_fields: Sequence[str] = ()) -> Finding:
    turn = bad.turn
    if turn.failure in _FAILURES:
        return Finding(_FAILURES[turn.failure])
    if not bad.has_text:
        return Finding("text_expired")
    found = Finding("no_answer") if bad.problem == "failed" else _by_contexts(bad, context_fields)
    if found.place is None and (failed := _lasting_failure(turn.tool_calls)) is not None:
        return Finding("call_failed", turn.tool_calls[failed].name, failed)
    return found


def _lasting_failure(calls: Sequence[ToolCall]) -> int | None:
    """The place of the last failed call after which its tool did not work."""
    last = {call.name: place for place, call in enumerate(calls)}
    return max((place for place in last.values() if calls[place].error), default=None)


def _by_contexts(bad: BadTurn, context_fields: Sequence[str]) -> Finding:
    turn = bad.turn
    if turn.contexts is None:
        return Finding("not_logged")
    if not turn.contexts:
        return Finding("nothing_retrieved")
    fit = fit_of(exchange_of(turn), context_fields, range(len(turn.contexts)))
    if not fit.is_asked:
        return Finding("no_question")
    if fit.share < 0.4:
        return Finding("off_the_question")
    if bad.problem == "rated_down":
        return Finding("looks_sound")
    if fit.share < (1 if bad.problem == "refused" else 0.5):
        return Finding("weak_evidence")
    context = turn.contexts[fit.place]
    start = max(context.text.find(fit.quote), 0)
    reason = "needless_refusal" if bad.problem == "refused" else "ignored"
    end = start + (len(fit.quote) or _LONGEST_QUOTE)
    return Finding(reason, context.source, fit.place, start, end)
