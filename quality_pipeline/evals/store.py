"""Runs in the state database, with their results and answers."""

import secrets
import subprocess
from collections import defaultdict
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

import msgspec
import sqlalchemy as sa

from quality_pipeline.errors import NotFoundError, UsageError
from quality_pipeline.evals.figures import check_figures, run_figures
from quality_pipeline.evals.results import CaseResult, Run
from quality_pipeline.evals.suite import Suite
from quality_pipeline.records import Json, Turn
from quality_pipeline.scoring.checks.outcome import CheckResult
from quality_pipeline.warehouse.project import Project
from quality_pipeline.warehouse.state_tables import EVAL_ANSWERS, EVAL_RESULTS, EVAL_RUNS

LONGEST_TEXT = 2_000


class StoredRun(NamedTuple):
    row: Json  # of eval_runs
    run: Run


def store_run(project: Project, suite: Suite, path: Path, run: Run, started_by: str) -> StoredRun:
    now = datetime.now(UTC)
    run_id = f"{now:%Y%m%d-%H%M%S}-{secrets.token_hex(3)}"
    means = {}
    if run.judge_version:
        means = {c["check_name"]: c["mean"] for c in check_figures(run) if c["mean"] is not None}
    inside = path.is_relative_to(project.directory)
    row = {
        "run_id": run_id,
        "time": now,
        "experiment": suite.name,
        "kind": suite.kind,
        "model": run.model,
        "prompt_version": run.prompt_version,
        "temperature": run.temperature,
        "judge_version": run.judge_version,
        **run_figures(run, suite.kind),
        "metrics": means | run.metrics,
        "git_commit": _git_commit(path.parent),
        "suite_path": str(path.relative_to(project.directory) if inside else path),
        "started_by": started_by,
    }
    results, answers = list[Json](), list[Json]()
    for case in run.cases:
        key = {"run_id": run_id, "case_id": case.case_id, "repeat": case.repeat}
        for check in case.checks:
            results.append(key | _storable(check) | {"position": len(results)})
        if case.turn:
            answers.append(key | {"turn": msgspec.json.encode(case.turn).decode()})
    with project.state.transaction() as connection:
        connection.execute(EVAL_RUNS.insert(), row)
        for table, rows in ((EVAL_RESULTS, results), (EVAL_ANSWERS, answers)):
            if rows:
                connection.execute(table.insert(), rows)
    return StoredRun(row, run)


def latest_runs(
    project: Project, experiment: str | None = None, limit: int | None = None
) -> list[Json]:
    """Newest first."""
    query = EVAL_RUNS.select().order_by(EVAL_RUNS.c.time.desc()).limit(limit)
    query = query if experiment is None else query.filter_by(experiment=experiment)
    return [row._asdict() for row in project.state.read(query)]


def load_run(project: Project, run_id: str) -> StoredRun:
    """By its id, or by an end of the id that only it has."""
    ids = EVAL_RUNS.c.run_id
    matches = ids.startswith(run_id, autoescape=True) | ids.endswith(run_id, autoescape=True)
    found = project.state.read(EVAL_RUNS.select().where(matches).limit(2))
    if len(found) != 1:
        problem = "several runs match" if found else "no run has the id"
        kind = UsageError if found else NotFoundError
        raise kind(f"{problem} {run_id!r}. `quality eval history --runs` lists them.")
    row = found[0]._asdict()

    def rows_of(table: sa.Table) -> sa.Select[*tuple[object, ...]]:
        return table.select().filter_by(run_id=row["run_id"])

    turns = {
        (answer.case_id, answer.repeat): msgspec.json.decode(answer.turn, type=Turn)
        for answer in project.state.read(rows_of(EVAL_ANSWERS))
    }
    checks = defaultdict(list)
    for result in project.state.read(rows_of(EVAL_RESULTS).order_by(EVAL_RESULTS.c.position)):
        fields = {name: getattr(result, name) for name in CheckResult._fields}
        checks[result.case_id, result.repeat].append(CheckResult(**fields))
    cases = [CaseResult(key[0], listed, key[1], turns.get(key)) for key, listed in checks.items()]
    shared = ("model", "prompt_version", "temperature", "judge_version", "metrics")
    return StoredRun(row, Run(cases, **{name: row[name] for name in shared}))


def _storable(check: CheckResult) -> Json:
    return {
        name: value[:LONGEST_TEXT].replace("\0", "").encode(errors="replace").decode()
        if isinstance(value, str)
        else value
        for name, value in check._asdict().items()
    }


def _git_commit(folder: Path) -> str | None:
    try:
        command = ["git", "rev-parse", "--verify", "--quiet", "HEAD"]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    except OSError:
        return None
    return done.stdout.strip() or None
