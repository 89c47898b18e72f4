"""Eval runs: their history, one run's cases, and two runs compared."""

from collections import defaultdict
from urllib.parse import quote

from fastapi import Request, Response

from quality_pipeline.errors import FieldError, UsageError
from quality_pipeline.evals.comparison import compare
from quality_pipeline.evals.figures import check_figures
from quality_pipeline.evals.store import latest_runs, load_run
from quality_pipeline.records import Json
from quality_pipeline.reports.charts import chart, series
from quality_pipeline.warehouse.project import Project
from quality_pipeline.warehouse.query import Queries
from quality_pipeline.web.pages.fixtures import linked_fixtures
from quality_pipeline.web.paging import Paging
from quality_pipeline.web.rendering import render
from quality_pipeline.web.requests import CurrentProject, Label, PageNumber
from quality_pipeline.web.routing import page_router

CHARTED_RUNS = 500
LISTED_RUNS = 50
PAGE_SIZE = 100

router = page_router()

_LONGEST_TITLE = 60
_CASE_ORDER = ("failed", "error", "scored", "passed", "skipped")


@router.get("/eval-runs")
def show_history(request: Request, project: CurrentProject, experiment: Label = None) -> Response:
    with Queries(project, []) as queries:
        groups = queries.rows("reports/eval_history", experiment=experiment)
    runs = latest_runs(project, experiment, CHARTED_RUNS)
    fixtures = _fixtures_by(project, "name")
    charts = {
        kind: _drift([run for run in runs if run["kind"] == kind], fixtures)
        for kind in ("gate", "trend")
    }
    chosen = [request.state.typed.get(side) for side in "ab"]
    listed = [run for n, run in enumerate(runs) if n < LISTED_RUNS or run["run_id"] in chosen]
    return render(
        request, "eval_runs", groups=groups, runs=listed, charts=charts, fixtures=fixtures
    )


@router.get("/eval-runs/compare")
def show_comparison(
    request: Request,
    project: CurrentProject,
    a: Label = None,
    b: Label = None,
    experiment: Label = None,
) -> Response:
    """Two runs that cannot be compared lead back to the form in which they were chosen."""
    if not (a or b):
        return show_history(request, project, experiment)
    if not (a and b) or a == b:
        raise FieldError("choose one run as A and another as B.", "a", "b")
    try:
        sections = compare(load_run(project, a), load_run(project, b))
    except UsageError as error:
        raise FieldError(str(error), "a", "b") from None
    return render(request, "eval_compare", fixtures=_fixtures_by(project, "turn_key"), **sections)


@router.get("/eval-runs/{run_id}")
def show_run(
    request: Request, project: CurrentProject, run_id: str, page: PageNumber = 1, case: Label = None
) -> Response:
    row, run = load_run(project, run_id)
    cases = [result for result in run.cases if case in (None, result.case_id)]
    if case and not cases:
        raise FieldError("this run has no such case, so here are all of them.", "case")
    cases.sort(key=lambda result: _CASE_ORDER.index(result.status))
    paging = Paging(page, PAGE_SIZE).of(len(cases))
    others = latest_runs(project, row["experiment"], LISTED_RUNS)
    return render(
        request,
        "eval_run",
        run=row,
        checks=check_figures(run),
        cases=cases[paging.rows],
        others=[other for other in others if other["run_id"] != row["run_id"]],
        paging=paging,
        fixtures=_fixtures_by(project, "turn_key"),
    )


def _fixtures_by(project: Project, key: str) -> dict[str, Json]:
    """A fixture's name and its case's id are hashes, so pages show its question beside them."""
    return {row[key]: row for row in linked_fixtures(project)}


def _drift(runs: list[Json], fixtures: dict[str, Json]) -> list[Json]:
    """A chart for each experiment and figure, with a line for each variant and judge."""
    lines: dict[tuple[str, str], dict[str, list[Json]]] = defaultdict(lambda: defaultdict(list))
    for run in reversed(runs):
        variant = " ".join(filter(None, map(run.get, ("model", "prompt_version", "judge_version"))))
        figures = {"pass_rate": run["pass_rate"]} if run["kind"] == "gate" else run["metrics"]
        for name, value in (figures | {"mrr": run["metrics"].get("mrr")}).items():
            if value is not None:
                lines[run["experiment"], name][variant or "default"].append(run | {"y": value})
    return [
        chart(
            f"{_title(experiment, fixtures)}: {name.replace('_', ' ')}",
            "percent" if name == "pass_rate" else "score",
            [
                series(label, rows, "y", _url, x="time", count="cases")
                for label, rows in found.items()
            ],
        )
        for (experiment, name), found in lines.items()
    ]


def _title(experiment: str, fixtures: dict[str, Json]) -> str:
    if not (question := fixtures.get(experiment, {}).get("question")):
        return experiment
    return f"“{question}”" if len(question) <= _LONGEST_TITLE else f"“{question[:_LONGEST_TITLE]}…”"


def _url(run: Json) -> str:
    return f"/eval-runs/{quote(run['run_id'])}"
