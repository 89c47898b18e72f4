"""One bad turn's cause. Where the evidence is middling, it is unclear."""

import re
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from quality_pipeline.extract.rows import turn_of
from quality_pipeline.extract.signals.asked_for_human import request_in
from quality_pipeline.insights.causes.failures import is_error_of, is_own_error, lasting_failure
from quality_pipeline.insights.causes.fit import Fit
from quality_pipeline.insights.topics.asking import is_small_talk
from quality_pipeline.metric_names import is_offline_version
from quality_pipeline.records import Context, Json, Problem, ToolResult, Turn, UserWords
from quality_pipeline.scoring.backends.builtin import BuiltinJudge
from quality_pipeline.scoring.backends.builtin.relevance import is_task
from quality_pipeline.scoring.backends.offline import or_failure
from quality_pipeline.scoring.evidence import exchange_of
from quality_pipeline.text.wording.patterns import folded

# Shares of a question's key words.
_LITTLE, _HALF, _MOST = 0.25, 0.5, 0.75
_FEWEST_IN_A_FULL_ANSWER = 4  # key words; a terse answer repeats nothing of its question
_LONGEST_REQUEST = 50  # characters; a longer request for a person says what it is about
_ID = re.compile(r"(?=.*[\d_/#])[!-~]{1,200}|[\w-]{1,200}\.[a-z]{2,4}")
# With these, something that was retrieved bears on the question, so no failed call is to blame.
_ANSWERED = ("contradicted", "ignored", "bent", "needless_refusal", "looks_sound")
_UNANSWERED = ("nothing_retrieved", "off_the_question", "none_useful")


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
    if turn.failure == "incomplete_answer":
        return Finding("cut_off")
    if turn.failure == "provider_error":
        return _by_error(turn)
    if not bad.has_text:
        return Finding("text_expired")
    found = Finding("no_answer") if bad.problem == "failed" else _by_contexts(bad, judge)
    if found.reason in _ANSWERED:
        return found
    failed = lasting_failure(turn.tool_calls)
    if failed is not None and not _is_made_good(bad, failed, judge):
        return Finding("call_failed", turn.tool_calls[failed].name, failed)
    if found.reason in _UNANSWERED and (reason := _by_other_evidence(bad, judge)):
        return Finding(reason)
    return found


def _by_error(turn: Turn) -> Finding:
    """A log has one field for whatever ended the turn."""
    error, failed = turn.provider_error or "", lasting_failure(turn.tool_calls)
    if failed is not None and is_error_of(turn.tool_calls[failed], error):
        return Finding("call_failed", turn.tool_calls[failed].name, failed)
    return Finding("own_error" if is_own_error(error) else "provider_error")


def _is_made_good(bad: BadTurn, failed: int, judge: BuiltinJudge) -> bool:
    """Whether what other tools gave after the failure fits the answer or the question."""
    calls = bad.turn.tool_calls[failed + 1 :]
    results = [ToolResult(call.result) for call in calls if call.result and not call.error]
    if not results or bad.problem in ("failed", "refused"):
        return False
    fit = _fit_of(bad.turn, results, judge)
    return fit.answer_in_contexts >= _HALF or fit.has_all_in_one_passage


def _by_other_evidence(bad: BadTurn, judge: BuiltinJudge) -> str | None:
    """Retrieval is not to blame where the bot had the answer without it."""
    turn = bad.turn
    own = [turn.question or "", *(context.text for context in turn.contexts or ())]
    quotes = [Context(quote) for quote in bad.contradicted if not any(quote in t for t in own)]
    if quotes and _fit_of(turn, quotes, judge).of_one_passage >= _HALF:
        return "contradicted_elsewhere"
    if turn.instructions:
        fit = _fit_of(turn, [Context(turn.instructions)], judge)
        if fit.has_all_in_one_passage:
            return "in_instructions"
    return None


def _fit_of(turn: Turn, contexts: Sequence[Context], judge: BuiltinJudge) -> Fit:
    return Fit(exchange_of(turn)._replace(contexts=[*contexts]), judge)


def _is_idle(question: str) -> bool:
    """Whether no document could be its answer."""
    is_short = len(question) <= _LONGEST_REQUEST and not question.lower().startswith("how ")
    if is_short and request_in(folded(question)) is not None:
        return True
    return bool(question) and is_small_talk(question)


def _by_contexts(bad: BadTurn, judge: BuiltinJudge) -> Finding:
    question, contexts = (bad.turn.question or "").strip(), bad.turn.contexts
    if contexts is None or (contexts and all(map(_is_only_an_id, contexts))):
        return Finding("not_logged")
    is_idle = _is_idle(question)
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


def _is_only_an_id(context: Context) -> bool:
    return context.kind == "context" and bool(_ID.fullmatch(context.text))


def _by_records(bad: BadTurn, fit: Fit) -> str:
    """A record that lacks the user's words may still answer, so retrieval is never blamed."""
    is_answered = any(bad.useful) if bad.useful else fit.of_one_passage >= _MOST
    have_worked = lasting_failure(bad.turn.tool_calls) is None
    if bad.problem == "ungrounded" and is_answered and have_worked:
        return _way_of_failing(fit)
    return "records_only"


def _by_words(problem: Problem, fit: Fit) -> str:
    if problem == "refused":
        # A retriever returns what is on the subject, whether it answers or not.
        if fit.has_all_in_one_passage:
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
    is_drawn_on = fit.answer_in_contexts >= _HALF
    if fit.of_contexts < _HALF:
        if is_drawn_on and lead >= 0:  # they have not parted: both may use other words for it
            return "weak_evidence"
        is_off = is_unrelated or lead <= -_LITTLE or (lead < 0 and fit.of_contexts < _LITTLE)
        return "off_the_question" if is_off else "weak_evidence"
    # An answer that speaks of more of the question than its contexts may be filling their gap.
    if lead > -_LITTLE and (is_drawn_on or fit.of_one_passage >= _MOST):
        return _way_of_failing(fit)
    return "weak_evidence"


def _way_of_failing(fit: Fit) -> str:
    return "bent" if fit.answer_in_contexts >= _HALF else "ignored"


def _shown(reason: str, contexts: Sequence[Context], place: int, quote: str) -> Finding:
    start = contexts[place].text.find(quote) if quote else -1
    span = (start, start + len(quote)) if start >= 0 else (None, None)
    return Finding(reason, contexts[place].source, place, *span)


def bad_turn(row: Json, asked: dict[str, str]) -> BadTurn:
    turn = turn_of(row)
    if not turn.history:
        turn.other_evidence = [UserWords(asked[k]) for k in row["earlier"] or () if k in asked]
    useful = None if is_offline_version(row["judge_version"]) else row["useful_contexts"]
    contradicted = [claim["evidence"] for claim in row["contradicted"] or () if claim["evidence"]]
    return BadTurn(turn, row["problem"], useful, contradicted, has_text=row["history"] is not None)


def diagnose_all(context_fields: tuple[str, ...], cases: Sequence[BadTurn]) -> list[Finding]:
    judge = BuiltinJudge(context_fields)
    found = (or_failure(partial(diagnose, case, judge)) for case in cases)
    return [one if isinstance(one, Finding) else Finding("unreadable") for one in found]
