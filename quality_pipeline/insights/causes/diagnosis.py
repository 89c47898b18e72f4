"""One bad turn's cause. Where the evidence is middling, it is unclear."""

from collections.abc import Sequence
from typing import NamedTuple

from quality_pipeline.insights.causes.fit import Fit
from quality_pipeline.insights.topics.asking import is_small_talk
from quality_pipeline.records import Context, Problem, ToolCall, Turn
from quality_pipeline.scoring.backends.builtin import BuiltinJudge
from quality_pipeline.scoring.backends.builtin.relevance import is_task
from quality_pipeline.scoring.evidence import exchange_of

# Shares of a question's key words.
_LITTLE, _HALF, _MOST = 0.25, 0.5, 0.75
_FEWEST_IN_A_FULL_ANSWER = 4  # key words; a terse answer repeats nothing of its question
_FAILURES = {"provider_error": "provider_error", "incomplete_answer": "cut_off"}
# With these, something that was retrieved bears on the question, so no failed call is to blame.
_ANSWERED = ("contradicted", "ignored", "bent", "needless_refusal", "looks_sound")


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


def diagnose(bad: BadTurn, judge: BuiltinJudge) -> Finding:
    turn = bad.turn
    if turn.failure in _FAILURES:
        return Finding(_FAILURES[turn.failure])
    if not bad.has_text:
        return Finding("text_expired")
    found = Finding("no_answer") if bad.problem == "failed" else _by_contexts(bad, judge)
    if found.reason not in _ANSWERED and (failed := _lasting_failure(turn.tool_calls)) is not None:
        return Finding("call_failed", turn.tool_calls[failed].name, failed)
    return found


def _lasting_failure(calls: Sequence[ToolCall]) -> int | None:
    """The place of the last failed call after which its tool did not work."""
    last = {call.name: place for place, call in enumerate(calls)}
    return max((place for place in last.values() if calls[place].error), default=None)


def _by_contexts(bad: BadTurn, judge: BuiltinJudge) -> Finding:
    question, contexts = (bad.turn.question or "").strip(), bad.turn.contexts
    if contexts is None:
        return Finding("not_logged")
    is_idle = bool(question) and is_small_talk(question)
    if not contexts:
        return Finding("no_question" if is_idle else "nothing_retrieved")
    fit = Fit(exchange_of(bad.turn), judge)
    useful = [place for place, is_useful in enumerate(bad.useful or ()) if is_useful]
    is_open = is_idle or is_task(question) or not fit.names_something
    if is_open or useful or not fit.has_documents or fit.of_contexts >= _LITTLE:
        for quote in bad.contradicted:
            for place, context in enumerate(contexts):
                if quote in context.text:
                    return _shown("contradicted", contexts, place, quote)
    if not fit.has_documents:
        reason = _by_records(bad, fit)
    elif is_open:
        is_bent = bad.problem == "ungrounded" and fit.answer_in_contexts >= _HALF
        reason = "bent" if is_bent else "no_question"
    elif useful:
        reason = "looks_sound" if bad.problem == "rated_down" else _way_of_failing(fit)
    elif bad.useful:
        reason = "none_useful"
    elif (reason := _by_words(bad.problem, fit)) not in _ANSWERED and fit.is_in_other_language:
        reason = "other_language"
    if reason not in _ANSWERED:
        return Finding(reason)
    return _shown(reason, contexts, *fit.best_passage(useful))


def _by_records(bad: BadTurn, fit: Fit) -> str:
    """A record that lacks the user's words may still answer, so retrieval is never blamed."""
    is_answered = any(bad.useful) if bad.useful else fit.of_one_passage >= _MOST
    have_worked = _lasting_failure(bad.turn.tool_calls) is None
    if bad.problem == "ungrounded" and is_answered and have_worked:
        return _way_of_failing(fit)
    return "records_only"


def _by_words(problem: Problem, fit: Fit) -> str:
    if problem == "refused":
        # A retriever returns what is on the subject, whether it answers or not.
        if fit.of_one_passage >= 1 and len(fit.asked) > 1:
            return "needless_refusal"
        return "off_the_question" if fit.of_contexts < _HALF else "weak_evidence"
    is_unrelated = fit.of_contexts < _LITTLE and not fit.of_one_passage
    if problem == "rated_down":
        if fit.of_contexts >= _HALF:
            return "looks_sound"
        return "off_the_question" if is_unrelated else "weak_evidence"
    # The answer and its contexts have parted. Which of them left the question?
    lead = fit.of_contexts - fit.of_answer
    has_strayed = fit.of_answer < _HALF and len(fit.answer_words) >= _FEWEST_IN_A_FULL_ANSWER
    if has_strayed and lead >= _LITTLE:
        return "ignored"
    if fit.of_contexts < _HALF:
        is_off = is_unrelated or lead <= -_LITTLE or (lead < 0 and fit.of_contexts < _LITTLE)
        return "off_the_question" if is_off else "weak_evidence"
    is_met = fit.of_one_passage >= _MOST and lead > -_LITTLE
    if is_met or fit.answer_in_contexts >= _HALF:
        return _way_of_failing(fit)
    return "weak_evidence"


def _way_of_failing(fit: Fit) -> str:
    return "bent" if fit.answer_in_contexts >= _HALF else "ignored"


def _shown(reason: str, contexts: Sequence[Context], place: int, quote: str) -> Finding:
    start = contexts[place].text.find(quote) if quote else -1
    span = (start, start + len(quote)) if start >= 0 else (None, None)
    return Finding(reason, contexts[place].source, place, *span)
