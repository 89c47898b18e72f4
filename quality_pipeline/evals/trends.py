"""The judged checks: the pipeline's three groundedness, and two that judge the reference."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from quality_pipeline.evals import rubrics
from quality_pipeline.evals.cases import JUDGED_CHECKS, Bar, Case
from quality_pipeline.evals.suite import RunOptions
from quality_pipeline.records import Context, Exchange, Judgement, Turn
from quality_pipeline.scoring.backends import judges
from quality_pipeline.scoring.backends.providers import configured_judge
from quality_pipeline.scoring.checks.outcome import CheckResult, Status
from quality_pipeline.scoring.scorers import groundedness

_OF_THE_ANSWER = ("faithfulness", "context_precision", "answer_relevancy")
_OF_THE_REFERENCE = ("context_recall", "correctness")


class Answered(NamedTuple):
    case: Case
    repeat: int
    turn: Turn


def judge_answers(answers: Sequence[Answered], options: RunOptions) -> list[list[CheckResult]]:
    """For each answer, the results of its judged checks."""
    project, now = rubrics.without_batches(options.project), datetime.now(UTC)
    plans = [
        {name: (bar, _exchange(name, given)) for name, bar in _bars(given).items()}
        for given in answers
    ]
    cases, places = list[judges.Case](), dict[tuple[int, str], int]()
    for index, (given, plan) in enumerate(zip(answers, plans, strict=True)):
        for name, (_, exchange) in plan.items():
            if isinstance(exchange, Exchange) and (index, _call_of(name)) not in places:
                places[index, _call_of(name)] = len(cases)
                key = rubrics.case_key(given.case.id)
                cases.append(
                    judges.Case(key, exchange, retry_failed_before=now, repeat=given.repeat)
                )
    options.progress.start("Judging", len(cases))
    outcomes = configured_judge(project, options.progress).judge_all(cases)
    results = [
        [
            _result(name, bar, outcomes[places[index, _call_of(name)]])
            if isinstance(exchange, Exchange)
            else CheckResult(name, "skipped", reason=exchange)
            for name, (bar, exchange) in plan.items()
        ]
        for index, plan in enumerate(plans)
    ]
    marked = [(n, given) for n, given in enumerate(answers) if given.case.expect.rubric]
    asked = [(given.case, given.repeat, given.turn) for _, given in marked]
    for (index, _), result in zip(
        marked, rubrics.mark(asked, project, options.progress), strict=True
    ):
        results[index].append(result)
    return results


def _bars(given: Answered) -> dict[str, Bar]:
    """A case that names no judged check gets every one that applies."""
    named = {name: getattr(given.case.expect, name) for name in JUDGED_CHECKS}
    if all(bar is None or bar is False for bar in named.values()):
        usual = _OF_THE_ANSWER + (_OF_THE_REFERENCE if _reference(given) else ())
        return {name: True for name in usual if named[name] is None}
    del named["rubric"]
    return {name: bar for name, bar in named.items() if bar is not None and bar is not False}


def _call_of(name: str) -> str:
    return "answer" if name in _OF_THE_ANSWER else name


def _reference(given: Answered) -> str | None:
    return given.case.reference or given.turn.reference


def _exchange(name: str, given: Answered) -> Exchange | str:
    """What to put to the judge, or why there is nothing to judge."""
    turn, reference = given.turn, _reference(given)
    question, answer = turn.question or given.case.question, (turn.answer or "").strip()
    if name in _OF_THE_REFERENCE and not reference:
        return "the case has no reference"
    if name == "correctness":
        return Exchange(question, reference or "", [Context(answer or "(no answer)", "answer")])
    if name == "context_recall":
        if turn.contexts is None:
            return "no contexts were logged"
        return Exchange(question, reference or "", turn.contexts or [Context("(nothing found)")])
    if not answer or turn.decision in ("abstain", "clarify"):
        return f"the decision is {turn.decision}" if answer else "the answer is blank"
    if not turn.contexts and name != "answer_relevancy":
        return "there are no contexts"
    return Exchange(question, answer, turn.contexts or [], tuple(turn.history[-2:]))


def _result(name: str, bar: Bar, outcome: judges.Outcome) -> CheckResult:
    if not isinstance(outcome, Judgement):
        return CheckResult(name, "error", reason=outcome.reason)
    if not outcome.claims:
        return CheckResult(name, "skipped", reason="the text asserts nothing")
    score: float | None = groundedness.faithfulness(outcome.claims)
    reason = next(
        (f"{c.verdict}: {c.claim}" for c in outcome.claims if c.verdict != "supported"), None
    )
    if name == "context_precision":
        score, reason = groundedness.context_precision(outcome.useful_contexts), None
    elif name == "answer_relevancy":
        score, reason = outcome.answer_relevancy, None
    if score is None:
        return CheckResult(name, "skipped", reason="there is no question")
    if bar is True:
        return CheckResult(name, "scored", score, reason)
    status: Status = "passed" if score >= bar else "failed"
    return CheckResult(name, status, score, reason, f"at least {bar:g}", f"{score:.2f}")
