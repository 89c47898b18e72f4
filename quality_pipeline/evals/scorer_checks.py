"""`expect.scorers`: the project's own scorers, as checks on a suite's answers."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime

from msgspec.structs import replace

from quality_pipeline.errors import UsageError
from quality_pipeline.evals.cases import Bar, Case
from quality_pipeline.evals.results import Kind
from quality_pipeline.evals.rubrics import case_key
from quality_pipeline.evals.trends import Answered
from quality_pipeline.metric_names import GROUNDEDNESS
from quality_pipeline.scoring.backends.judges import Failure, Skip
from quality_pipeline.scoring.backends.providers import Backends
from quality_pipeline.scoring.checks.outcome import CheckResult, Status
from quality_pipeline.scoring.on_demand import score_now
from quality_pipeline.scoring.scorer import Score, Scorer, Subject
from quality_pipeline.scoring.scorers import check_scorers, named_scorers
from quality_pipeline.warehouse.project import Project


def scorers_of(cases: Iterable[Case], kind: Kind, project: Project) -> dict[str, Scorer]:
    """Those that the cases name. Raises UsageError for one that this suite cannot use."""
    names = [name for case in cases for name in _bars(case)]
    if GROUNDEDNESS in names:
        raise UsageError("expect: scorers: ask for `faithfulness` and the like beside `scorers`.")
    scorers = named_scorers(project, names) if names else []
    if kind == "gate" and (judged := [scorer.name for scorer in scorers if scorer.may_drift]):
        raise UsageError(
            f"expect: scorers: {judged[0]} is judged, and a gate must be deterministic. "
            "Move it to a suite with `kind: trend`."
        )
    check_scorers(scorers)
    return {scorer.name: scorer for scorer in scorers}


def score_answers(
    answers: Sequence[Answered], scorers: dict[str, Scorer], kind: Kind, backends: Backends
) -> list[list[CheckResult]]:
    """For each answer, a result for each scorer that its case names."""
    asked, now = list[tuple[Scorer, Subject]](), datetime.now(UTC)
    for case, repeat, turn in answers:
        shown = replace(turn, reference=case.reference or turn.reference)
        subject = Subject(case_key(case.id), shown, True, now, repeat)
        asked += [(scorers[name], subject) for name in _bars(case)]
    outcomes = iter(score_now(asked, backends) if asked else ())
    return [
        [_result(scorers[name], bar, kind, next(outcomes)) for name, bar in _bars(a.case).items()]
        for a in answers
    ]


def _bars(case: Case) -> dict[str, Bar]:
    return {name: bar for name, bar in (case.expect.scorers or {}).items() if bar is not False}


def _result(scorer: Scorer, bar: Bar, kind: Kind, outcome: Score | Skip | Failure) -> CheckResult:
    """In a gate, `true` asks for the best value, and a skip is no pass."""
    if not isinstance(outcome, Score):
        is_skip = isinstance(outcome, Skip) and kind == "trend"
        return CheckResult(scorer.name, "skipped" if is_skip else "error", reason=outcome.reason)
    (_, value, reason), higher = outcome.values[0], scorer.options.higher_is_better
    if bar is True and kind == "trend":
        return CheckResult(scorer.name, "scored", value, reason)
    limit, found = float(higher if bar is True else bar), value or 0.0
    status: Status = "passed" if (found >= limit if higher else found <= limit) else "failed"
    expected = f"at {'least' if higher else 'most'} {limit:g}"
    return CheckResult(scorer.name, status, value, reason, expected, f"{found:.2f}")
