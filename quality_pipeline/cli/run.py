"""The commands that start a project and run the pipeline."""

import shlex
from collections import Counter
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from quality_pipeline.cli.console import counted, say
from quality_pipeline.cli.options import (
    HERE,
    FirstDay,
    Format,
    FormatOption,
    LastDay,
    ProjectOption,
    check_span,
)
from quality_pipeline.errors import UsageError

if TYPE_CHECKING:
    from quality_pipeline.records import Json
    from quality_pipeline.scoring.plan import Request
    from quality_pipeline.warehouse.project import Project

Folder = Annotated[
    Path | None, typer.Argument(metavar="[DIR]", help="The folder; the same as --project.")
]
DryRun = Annotated[
    bool,
    typer.Option(
        "--dry-run", help="Only estimate the judge's calls, cost and time. Stores nothing."
    ),
]


def init(folder: Folder = None, project: ProjectOption = HERE) -> None:
    """Start a project: quality.toml, incoming/ and evals/. Existing files are kept."""
    from quality_pipeline.templates.starter import start_project

    directory = folder or project
    written = start_project(directory)
    say(f"Wrote {', '.join(written)} in {directory.resolve()}." if written else "Nothing to add.")
    if directory.resolve() != Path.cwd():
        say(f"Go there with `cd {shlex.quote(str(directory))}`.")
    say("Next: drop logs in incoming/ and use `quality run`, or use `quality run PATH`.")
    say("`quality eval run` runs the suites in evals/.")


def run(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[PATH...]", help="Log files or folders, besides incoming/."),
    ] = None,
    first: FirstDay = None,
    last: LastDay = None,
    dry_run: DryRun = False,
    form: FormatOption = Format.table,
    project: ProjectOption = HERE,
    force: Annotated[
        bool,
        typer.Option(
            "--force",
            help="Also redo the days that are up to date. Their scores are reused, at no cost.",
        ),
    ] = False,
) -> None:
    """Read new logs, then bring every affected day up to date."""
    from quality_pipeline.ingest.discovery import find_files
    from quality_pipeline.warehouse.project import Project

    check_span(first, last)
    opened = Project(project)
    find_files(paths or [])  # a mistyped path is refused before anything is stored
    if dry_run:
        _estimate(opened, paths or [], first, last, [], form)
    else:
        _run(opened, paths or [], first, last, force=force)


def rejudge(
    first: FirstDay = None,
    last: LastDay = None,
    errors_only: Annotated[
        bool, typer.Option("--errors", "--errors-only", help="Only turns on which a judge failed.")
    ] = False,
    dry_run: DryRun = False,
    form: FormatOption = Format.table,
    project: ProjectOption = HERE,
    names: Annotated[
        list[str] | None,
        typer.Option("--scorer", metavar="NAME", help="Only this scorer, such as groundedness."),
    ] = None,
) -> None:
    """Score stored turns again if they failed, have an older version's score, or have none."""
    from quality_pipeline.scoring.rejudging import new_requests, store_requests
    from quality_pipeline.scoring.scorers import configured_scorers
    from quality_pipeline.warehouse.project import Project

    check_span(first, last)
    if not (first or last or errors_only):
        raise UsageError("choose the days with --from and --to, or pass --errors.")
    opened = Project(project)
    known = {scorer.name: scorer for scorer in configured_scorers(opened)}
    if unknown := [name for name in names or () if name not in known]:
        raise UsageError(f"no scorer {unknown[0]!r} is switched on. These are: {', '.join(known)}.")
    requests = new_requests(
        opened, [known[name] for name in names or known], first, last, errors_only=errors_only
    )
    if dry_run:
        _estimate(opened, [], first, last, requests, form)
    elif requests:
        store_requests(opened, requests)
        _run(opened, [], first, last)
    else:
        say(f"Those days hold no errors{'' if errors_only else ' and no scores of another judge'}.")


def _run(
    project: "Project",
    paths: list[Path],
    first: date | None,
    last: date | None,
    *,
    force: bool = False,
) -> None:
    from quality_pipeline.cli.progress import exit_if_unfinished, shown_progress
    from quality_pipeline.hosting.runner import run_pipeline
    from quality_pipeline.scoring.scorers import check_scorers, configured_scorers

    check_scorers(configured_scorers(project))
    with shown_progress() as progress:
        days = run_pipeline(project, paths, progress, first, last, force=force)
    _summarise(project, progress.counts, days)
    exit_if_unfinished(progress)


def _estimate(
    project: "Project",
    paths: list[Path],
    first: date | None,
    last: date | None,
    requests: list["Request"],
    form: Format,
) -> None:
    from quality_pipeline.cli.formats import write_rows
    from quality_pipeline.cli.progress import exit_if_unfinished, shown_progress
    from quality_pipeline.reports.cost_estimate import estimate_run

    with shown_progress() as progress:
        found = estimate_run(project, paths, progress, first, last, requests)
    if form is not Format.table:
        write_rows([found], [*found], form)
    elif not project.settings.uses_llm and project.settings.judge.provider == "local":
        print(f"{counted(found['turns'], 'turn')} to judge, at no cost. {_local_time(found)}")
    else:
        cost = "Set [judge] input_usd_per_million and output_usd_per_million for the cost."
        if found["cost_usd"] is not None:
            cost = "About ${cost_usd:,.4f}; at most ${most_usd:,.4f}, retries aside.".format_map(
                found
            )
        print(
            f"{counted(found['turns'], 'turn')} to judge, in {counted(found['calls'], 'call')}: "
            f"about {found['input_tokens']:,} input and {found['output_tokens']:,} output tokens."
            f"\n{cost}"
        )
        if found["local_claims"]:
            print(_local_time(found))
    budget = project.settings.judge.daily_budget_usd
    if budget is not None and (found["cost_usd"] or 0) > budget:
        say(f"That is more than one day's budget of ${budget:g}; the rest would stay pending.")
    exit_if_unfinished(progress)


def _local_time(found: "Json") -> str:
    minutes = found["local_seconds"] / 60
    took = (
        counted(round(minutes), "minute")
        if minutes >= 2
        else counted(round(minutes * 60), "second")
    )
    claims = counted(found["local_claims"], "claim")
    return f"The local model reads {claims}, in about {took} on this machine."


def _summarise(project: "Project", counts: Counter[str], days: list[date]) -> None:
    unchanged = f" ({counts['unchanged_files']:,} unchanged)" if counts["unchanged_files"] else ""
    say(
        f"Read {counted(counts['files'], 'file')}{unchanged}: "
        f"{counted(counts['added'], 'new record')}, {counted(counts['revisions'], 'revision')}, "
        f"{counted(counts['duplicates'], 'duplicate')}, {counts['rejected']:,} set aside."
    )
    for why, whose in (
        ("erased", "of erased turns"),
        ("expired", "of days whose text has expired"),
    ):
        if counts[why]:
            say(f"Kept out {counted(counts[why], 'record')} {whose}.")
    say(
        f"Updated {counted(len(days), 'day')}: {counted(counts['ok'], 'turn')} graded, "
        f"{counts['skipped']:,} skipped, {counted(counts['error'], 'error')}."
    )
    scored, skipped, errors = (counts[f"other_{status}"] for status in ("ok", "skipped", "error"))
    if scored or skipped or errors:
        say(
            f"Your scorers: {counted(scored, 'score')}, {skipped:,} skipped, "
            f"{counted(errors, 'error')}."
        )
    if counts["calls"]:
        wrapped = counts["wrapped_replies"]
        unwrapped = f"; {wrapped:,} came in a think block or code fence" if wrapped else ""
        say(f"Made {counted(counts['calls'], 'call')} to the LLM{unwrapped}.")
    if counts["error"] or errors:
        say("`quality status` lists the errors, and `quality rejudge --errors` tries them again.")
    if counts["skipped"] and not counts["ok"] and not scored:
        say("No turn was graded; `quality status` says why.")
    elif not counts["files"] and not counts["unchanged_files"] and not days:
        say(_why_idle(project))


def _why_idle(project: "Project") -> str:
    """For a run that found no file and updated no day."""
    from quality_pipeline.pipeline import days_behind
    from quality_pipeline.warehouse.catalogue import RAW_EVENTS

    if not project.open(RAW_EVENTS).marks:
        if project.settings.sources:
            return "The SQL sources have given no usable record yet."
        return "There is no input yet: name a path, or drop log files in incoming/."
    if behind := days_behind(project):
        return f"There is no new input; {counted(len(behind), 'day')} still behind."
    return "There is no new input, and what is stored is up to date."
