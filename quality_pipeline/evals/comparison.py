"""Two runs, paired by case."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean

from quality_pipeline.errors import UsageError
from quality_pipeline.evals import rubrics
from quality_pipeline.evals.cases import JUDGED_CHECKS
from quality_pipeline.evals.figures import case_scores
from quality_pipeline.evals.results import Run
from quality_pipeline.evals.store import StoredRun, latest_runs, load_run
from quality_pipeline.progress import Progress
from quality_pipeline.records import Json, Turn
from quality_pipeline.stats import paired_difference, sign_test
from quality_pipeline.warehouse.project import Project

SIGNIFICANCE = 0.05

_ONE_EXPERIMENT = "Choose two runs of one suite."

Scores = Mapping[str, float]  # by case


def chosen_runs(project: Project, wanted: Sequence[str]) -> tuple[StoredRun, StoredRun]:
    """Two ids; or the last two runs of the suite that is named, or else was run last."""
    if len(wanted) == 2:
        return load_run(project, wanted[0]), load_run(project, wanted[1])
    last = [row["experiment"] for row in latest_runs(project, limit=1)]
    rows = latest_runs(project, (wanted or last or [""])[0], limit=2)
    if len(wanted) > 2 or len(rows) < 2:
        raise UsageError("give two run ids, or a suite that has been run twice.")
    return load_run(project, rows[1]["run_id"]), load_run(project, rows[0]["run_id"])


def compare(
    a: StoredRun, b: StoredRun, preferences: Mapping[str, float] | None = None
) -> dict[str, list[Json]]:
    """The sections of a comparison. Raises UsageError for runs that cannot be paired."""
    first, second = (f"{r.row['experiment']} is a {r.row['kind']}" for r in (a, b))
    if a.row["kind"] != b.row["kind"]:
        raise UsageError(f"{first} and {second}, and those are never blended. {_ONE_EXPERIMENT}")
    if not {case.case_id for case in a.run.cases} & {case.case_id for case in b.run.cases}:
        names = " and ".join(dict.fromkeys(r.row["experiment"] for r in (a, b)))
        raise UsageError(f"these runs of {names} have no case in common. {_ONE_EXPERIMENT}")
    passes = _pass_shares(a.run), _pass_shares(b.run)
    measures = {"pass_rate": passes}
    scores = case_scores(a.run.cases), case_scores(b.run.cases)
    one_judge = a.run.judge_version == b.run.judge_version
    graded = {
        c.check_name for r in (a, b) for k in r.run.cases for c in k.checks if c.status == "scored"
    }
    for name in scores[0]:
        if one_judge if name in JUDGED_CHECKS else name in graded:
            measures[name] = _means(scores[0][name]), _means(scores[1][name])
    if not one_judge:
        del measures["pass_rate"]
    if preferences is not None:
        measures["preference"] = (
            {case: 1 - won for case, won in preferences.items()},
            {**preferences},
        )
    measures = {name: pair for name, pair in measures.items() if pair[0].keys() & pair[1].keys()}
    differences = [_difference(name, *pair, tests=len(measures)) for name, pair in measures.items()]
    better = {row["better"] for row in differences} - {None}
    questions = {c.case_id: c.question for r in (a, b) for c in r.run.cases if c.turn}
    failures = _failures(a.run), _failures(b.run)
    flipped = [
        {
            "case_id": case,
            "a": before,
            "b": after,
            "change": "fixed" if after > before else "broke",
            "question": questions.get(case),
            "checks": _changed(failures[0][case], failures[1][case], has_broken=after < before),
        }
        for case, before in passes[0].items()
        if one_judge and (after := passes[1].get(case, before)) != before
    ]
    erring = [{c.case_id for c in r.run.cases if c.status == "error"} for r in (a, b)]
    verdict = {
        "winner": better.pop() if len(better) == 1 else None,
        "one_judge": one_judge,
        "broke": sum(row["change"] == "broke" for row in flipped),
        "fixed": sum(row["change"] == "fixed" for row in flipped),
        "new_errors": len(erring[1] - erring[0]),
    }
    return {
        "runs": [{"side": "a"} | a.row, {"side": "b"} | b.row],
        "flipped": flipped,
        "differences": differences,
        "verdict": [verdict | {"summary": _summary(verdict, a.row, b.row)}],
    }


def judged_preferences(
    a: StoredRun, b: StoredRun, project: Project, progress: Progress
) -> dict[str, float]:
    """For each case, 1 if the judge prefers b, 0 if a, and 0.5 for a tie; a mean over repeats."""
    if project.settings.judge.provider != "openai":
        raise UsageError(f"--pairwise {rubrics.NEEDS_LLM}.")
    others = {(case.case_id, case.repeat): case.answer for case in b.run.cases}
    pairs = [
        (case.case_id, case.repeat, own, other)
        for case in a.run.cases
        if isinstance(own := case.answer, Turn)
        and isinstance(other := others.get((case.case_id, case.repeat)), Turn)
    ]
    found: dict[str, dict[int, float]] = {}
    for (case_id, repeat, *_), said in zip(
        pairs, rubrics.choose(pairs, project, progress), strict=True
    ):
        if isinstance(said, str):
            progress.counts[said] += 1
            found.setdefault(case_id, {})[repeat] = {"a": 0.0, "tie": 0.5, "b": 1.0}[said]
        else:
            progress.deferred[said.reason] += 1
    return _means(found)


def _summary(verdict: Json, a: Json, b: Json) -> str:
    """The verdict in words. One case decides a gate, so no test of chance may play it down."""
    verbs = {"broke": "broke", "new_errors": "has new errors in", "fixed": "fixed"}
    changes = " and ".join(
        f"{verb} {verdict[key]:,} {'case' if verdict[key] == 1 else 'cases'}"
        for key, verb in verbs.items()
        if verdict[key]
    )
    changed = changes and f"Run B {changes}."
    winner = verdict["winner"] and f"Run {verdict['winner'].upper()} has the better quality."
    if a["kind"] != "gate":
        return f"{changed} {winner or 'The data shows no winner.'}".strip()
    if a["status"] == b["status"]:
        gate = f"Both runs {a['status']} the gate."
    else:
        gate = f"Run A {a['status']} the gate, and run B {b['status']} it."
    return (
        f"{changed or 'No case that both runs scored has changed.'} {gate} {winner or ''}".strip()
    )


def _pass_shares(run: Run) -> dict[str, float]:
    """A case that errs is left out: it has no score to pair."""
    found: dict[str, dict[int, float]] = {}
    for case in run.cases:
        if case.status in ("passed", "failed"):
            found.setdefault(case.case_id, {})[case.repeat] = float(case.status == "passed")
    return _means(found)


def _failures(run: Run) -> dict[str, Counter[str]]:
    """By case, how often each check failed."""
    found: dict[str, Counter[str]] = defaultdict(Counter)
    for case in run.cases:
        found[case.case_id].update(c.label for c in case.checks if c.status == "failed")
    return found


def _changed(before: Counter[str], after: Counter[str], *, has_broken: bool) -> str:
    worse, better = (after, before) if has_broken else (before, after)
    return ", ".join(worse - better or worse)


def _means(scores: Mapping[str, Mapping[int, float]]) -> dict[str, float]:
    return {case: fmean(repeats.values()) for case, repeats in scores.items()}


def _difference(name: str, a: Scores, b: Scores, tests: int) -> Json:
    cases = [case for case in a if case in b]
    changes = [b[case] - a[case] for case in cases]
    found = paired_difference(changes)
    rises, falls = sum(c > 1e-9 for c in changes), sum(c < -1e-9 for c in changes)
    # The interval alone is too bold on a handful of cases, and so are many measures at once.
    is_clear = (found.low > 0 or found.high < 0) and sign_test(rises, falls) < SIGNIFICANCE / tests
    return {
        "metric": name,
        "cases": len(cases),
        "a": fmean(a[case] for case in cases),
        "b": fmean(b[case] for case in cases),
        "difference": found.mean,
        "difference_low": found.low,
        "difference_high": found.high,
        "rises": rises,
        "falls": falls,
        "better": ("b" if found.mean > 0 else "a") if is_clear else None,
    }
