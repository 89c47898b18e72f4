"""`quality eval`: run suites, and read their record."""

from enum import StrEnum
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from quality_pipeline.cli.console import counted, say
from quality_pipeline.cli.generate import generate
from quality_pipeline.cli.options import HERE, Format, FormatOption, ProjectOption, option
from quality_pipeline.errors import QualityError, UsageError

if TYPE_CHECKING:
    from quality_pipeline.evals.runner import SuiteRuns

GATE_FAILED = 1

app = typer.Typer(
    name="eval", help="Run eval suites, and compare their runs.", no_args_is_help=True
)


class SuiteKind(StrEnum):
    gate = "gate"
    trend = "trend"


JUnit = Annotated[Path | None, option("--junit", "Write JUnit XML here.", metavar="FILE")]
Markdown = Annotated[Path | None, option("--markdown", "Write a summary here.", metavar="FILE")]


@app.command()
def run(
    suites: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[SUITE...]", help="Suites, by name or path. By default, all of them."
        ),
    ] = None,
    kind: Annotated[
        SuiteKind | None, option("--kind", "Run only the gates, as in CI, or only the trends.")
    ] = None,
    tag: Annotated[
        list[str] | None, option("--tag", "Only cases with this tag; repeatable.")
    ] = None,
    skip_local: Annotated[bool, option("--skip-local", "Leave out suites marked local.")] = False,
    model: Annotated[list[str] | None, option("--model", "A variant's model; repeatable.")] = None,
    version: Annotated[
        list[str] | None, option("--prompt-version", "A variant's prompt; repeatable.")
    ] = None,
    temperature: Annotated[
        list[float] | None, option("--temperature", "A variant's temperature; repeatable.")
    ] = None,
    repeats: Annotated[
        int | None, option("--repeats", "How many times to ask each case.", min=1, max=100)
    ] = None,
    concurrency: Annotated[
        int | None, option("--concurrency", "How many cases to ask at once.", min=1, max=256)
    ] = None,
    timeout: Annotated[
        float | None, option("--timeout", "The time limit for one answer, in seconds.", min=0.001)
    ] = None,
    update_baseline: Annotated[
        bool, option("--update-baseline", "Rewrite ranking baselines.")
    ] = False,
    junit: JUnit = None,
    markdown: Markdown = None,
    form: FormatOption = Format.table,
    project: ProjectOption = HERE,
) -> None:
    """Run suites and record them. Exits with 1 if a gate fails."""
    from quality_pipeline.cli.progress import shown_progress
    from quality_pipeline.evals.loading import find_suites
    from quality_pipeline.evals.runner import run_suites
    from quality_pipeline.evals.suite import RunOptions, Variant
    from quality_pipeline.scoring.backends.providers import Backends
    from quality_pipeline.warehouse.project import Project

    opened = Project(project)
    if not (paths := find_suites(opened.evals, suites or [])):
        raise UsageError(f"there are no suites in {opened.evals}. `quality init` writes examples.")
    axes: list[list[Any]] = [values or [None] for values in (model, version, temperature)]
    variants = [Variant(*values) for values in product(*axes) if values != (None, None, None)]
    with shown_progress() as progress:
        options = RunOptions(
            *(Backends(opened, progress), opened.evals, frozenset(tag or ()), tuple(variants)),
            *(repeats, concurrency, timeout, update_baseline),
        )
        suite_runs = run_suites(
            paths, options, kind=kind.value if kind else None, skip_local=skip_local
        )
    _conclude(suite_runs, form, junit, markdown)


@app.command()
def rescore(
    run_id: Annotated[
        str, typer.Argument(metavar="RUN", help="A run's id, or a suite's name for its last run.")
    ],
    junit: JUnit = None,
    markdown: Markdown = None,
    form: FormatOption = Format.table,
    project: ProjectOption = HERE,
) -> None:
    """Check a run's saved answers against its suite as it is now, without calling the target."""
    from quality_pipeline.cli.progress import shown_progress
    from quality_pipeline.evals import runner
    from quality_pipeline.warehouse.project import Project

    with shown_progress() as progress:
        done = runner.rescore(Project(project), run_id, progress)
    _conclude(done, form, junit, markdown)


@app.command()
def history(
    experiment: Annotated[
        str | None, typer.Argument(metavar="[SUITE]", help="Only this suite.")
    ] = None,
    runs: Annotated[bool, option("--runs", "List the latest runs, with their ids.")] = False,
    form: FormatOption = Format.table,
    project: ProjectOption = HERE,
) -> None:
    """Show pass rate, cost and latency by suite, model and prompt version."""
    from quality_pipeline.cli import eval_view
    from quality_pipeline.cli.formats import write_rows
    from quality_pipeline.evals.store import latest_runs
    from quality_pipeline.warehouse.project import Project
    from quality_pipeline.warehouse.query import Queries

    opened = Project(project)
    if runs:
        rows = latest_runs(opened, experiment, limit=100)
    else:
        with Queries(opened, days=()) as queries:
            rows = queries.rows("reports/eval_history", experiment=experiment)
    if not rows:
        say("No runs match." if experiment else "No runs yet: try `quality eval run`.")
    elif form is Format.table:
        eval_view.print_history(rows, each_run=runs)
    else:
        write_rows(rows, [*rows[0]], form)


@app.command()
def compare(
    runs: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[RUN_A RUN_B]", help="Two ids, or a suite's name for its last two runs."
        ),
    ] = None,
    pairwise: Annotated[
        bool, option("--pairwise", "Also have the LLM judge choose the better answer of each pair.")
    ] = False,
    form: FormatOption = Format.table,
    project: ProjectOption = HERE,
) -> None:
    """Compare two runs case by case: quality, cost and latency."""
    from quality_pipeline.cli.eval_view import print_comparison
    from quality_pipeline.cli.formats import write_sections
    from quality_pipeline.cli.progress import exit_if_unfinished, shown_progress
    from quality_pipeline.evals import comparison
    from quality_pipeline.warehouse.project import Project

    opened = Project(project)
    a, b = comparison.chosen_runs(opened, runs or [])
    sections = comparison.compare(a, b)
    with shown_progress() as progress:
        if pairwise:
            sections = comparison.compare(
                a, b, comparison.judged_preferences(a, b, opened, progress)
            )
            for_a, for_b, ties = (progress.counts[side] for side in ("a", "b", "tie"))
            say(f"The judge prefers a in {for_a:,} pairs and b in {for_b:,}; {ties:,} are ties.")
    if form is Format.table:
        print_comparison(sections)
    else:
        write_sections(sections, form)
    exit_if_unfinished(progress)


def _conclude(
    suite_runs: "SuiteRuns", form: Format, junit: Path | None, markdown: Path | None
) -> None:
    from quality_pipeline.cli import eval_view
    from quality_pipeline.cli.formats import write_sections
    from quality_pipeline.evals.ci_reports import junit_xml, markdown_summary

    if form is Format.table:
        eval_view.print_suite_runs(suite_runs)
    else:
        write_sections(eval_view.suite_run_sections(suite_runs), form)
    for name, why in suite_runs.left_out.items():
        say(f"Left out {name}: {why}.")
    if waiting := suite_runs.waiting_fixtures:
        say(f"{counted(waiting, 'fixture')} waiting for activation: see `quality fixtures`.")
    for path in filter(None, (junit, markdown)):
        path.parent.mkdir(parents=True, exist_ok=True)
    if junit:
        junit.write_bytes(junit_xml(suite_runs))
    if markdown:
        markdown.write_text(markdown_summary(suite_runs), encoding="utf-8")
    for error in suite_runs.broken.values():
        say(f"error: {error}")
    if any(isinstance(error, UsageError) for error in suite_runs.broken.values()):
        raise typer.Exit(UsageError.exit_status)
    if suite_runs.failed_gates:
        raise typer.Exit(GATE_FAILED)
    if suite_runs.broken:
        raise typer.Exit(QualityError.exit_status)
    if not suite_runs.runs:
        say("No suite was run, and a gate does not pass on nothing.")
        raise typer.Exit(GATE_FAILED)


app.command()(generate)
