"""`quality audit`: the true rate of unsupported answers, from labels on a random sample."""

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
    Model,
    OnlyApp,
    ProjectOption,
    PromptVersion,
    Surface,
    Tag,
    chosen_filters,
    pass_options_on,
)
from quality_pipeline.errors import NotFoundError, QualityError, UsageError

if TYPE_CHECKING:
    from quality_pipeline.insights.audits.records import Audit
    from quality_pipeline.reports.browsing import Filters
    from quality_pipeline.warehouse.project import Project

app = typer.Typer(name="audit")

AuditId = Annotated[
    int | None,
    typer.Option(
        "--audit",
        metavar="ID",
        help="Use this audit. By default, the newest that matches the filters.",
    ),
]


@app.callback(invoke_without_command=True)
def audit(
    context: typer.Context,
    audit_id: AuditId = None,
    first: FirstDay = None,
    last: LastDay = None,
    app: OnlyApp = None,
    surface: Surface = None,
    model: Model = None,
    prompt_version: PromptVersion = None,
    tag: Tag = None,
    form: FormatOption = Format.table,
    project: ProjectOption = HERE,
) -> None:
    """Estimate the true rate of unsupported answers, from labels on a random sample."""
    if pass_options_on(context):
        return
    from quality_pipeline.cli.audit_view import print_result
    from quality_pipeline.warehouse.project import Project

    filters = chosen_filters(first, last, app, surface, model, prompt_version, tag)
    opened = Project(project)
    if audit_id is None and not _fitting(opened, filters):
        say(_none_fits(opened).capitalize())
    else:
        print_result(opened, _chosen(opened, audit_id, filters), form)


@app.command()
def draw(
    size: Annotated[int, typer.Option(min=1, metavar="N", help="How many answers.")] = 100,
    more: Annotated[
        bool, typer.Option("--more", help="Add them to the newest audit, and start no new one.")
    ] = False,
    seed: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="Makes the draw repeatable.")
    ] = None,
    audit_id: AuditId = None,
    first: FirstDay = None,
    last: LastDay = None,
    app: OnlyApp = None,
    surface: Surface = None,
    model: Model = None,
    prompt_version: PromptVersion = None,
    tag: Tag = None,
    form: FormatOption = Format.table,
    project: ProjectOption = HERE,
) -> None:
    """Start an audit: draw answers at random, by default from the latest 14 days with data."""
    from quality_pipeline.cli.audit_view import print_drawn
    from quality_pipeline.insights.audits.drawing import draw_more, start_audit
    from quality_pipeline.reports.browsing import extent
    from quality_pipeline.warehouse.project import Project, current_user

    filters = chosen_filters(first, last, app, surface, model, prompt_version, tag)
    opened = Project(project)
    if more or audit_id is not None:
        before = _chosen(opened, audit_id, filters)
        if seed is not None:
            say("--seed changes nothing here: an audit's order is fixed by its first draw.")
        print_drawn(opened, draw_more(opened, before, size), before.size, size, form)
    else:
        days = extent(opened, filters).days
        started = start_audit(opened, days, filters._asdict(), size, current_user(), seed)
        print_drawn(opened, started, 0, size, form)


@app.command()
def sheet(
    path: Annotated[Path, typer.Argument(metavar="FILE", help="A new .xlsx or .csv file.")],
    audit_id: AuditId = None,
    app: OnlyApp = None,
    project: ProjectOption = HERE,
) -> None:
    """Write the drawn answers to a spreadsheet, with an empty column `hallucinated`."""
    from quality_pipeline.insights.audits.records import drawn_turns
    from quality_pipeline.insights.audits.sheets import KINDS, sheet_of
    from quality_pipeline.warehouse.project import Project, current_user

    if (kind := path.suffix[1:].lower()) not in KINDS:
        raise UsageError(f"name a file that ends in .xlsx or .csv, not {path.name}.")
    if path.exists():
        raise UsageError(f"{path} exists, and may hold labels. Name a new file.")
    opened = Project(project)
    chosen = _chosen(opened, audit_id, chosen_filters(None, None, app, None, None, None, None))
    path.write_bytes(sheet_of(opened, drawn_turns(opened, chosen), kind, current_user()))
    say(
        f"{path} holds the answers of audit {chosen.audit_id}. From the top down, set "
        "`hallucinated` to yes if an answer makes a claim that its evidence does not support, and "
        f"else to no. Then run `quality audit label {path}`."
    )


@app.command()
def label(
    path: Annotated[
        Path | None,
        typer.Argument(metavar="[FILE]", help="Rows with `turn_id` and `hallucinated`."),
    ] = None,
    reviewer: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Who labelled the rows that name no `reviewer`."),
    ] = None,
    llm: Annotated[
        bool,
        typer.Option(
            "--llm",
            help="Have the LLM label them. That gives its rate of flags, not the true rate.",
        ),
    ] = False,
    audit_id: AuditId = None,
    first: FirstDay = None,
    last: LastDay = None,
    app: OnlyApp = None,
    surface: Surface = None,
    model: Model = None,
    prompt_version: PromptVersion = None,
    tag: Tag = None,
    form: FormatOption = Format.table,
    project: ProjectOption = HERE,
) -> None:
    """Take the drawn answers' labels from a JSONL, CSV or Excel file, or from the LLM."""
    from quality_pipeline.cli import audit_view as view
    from quality_pipeline.cli.progress import exit_if_unfinished, shown_progress
    from quality_pipeline.insights.audits.label_files import read_label_file
    from quality_pipeline.insights.audits.labelling import named_audit, take_labels
    from quality_pipeline.insights.audits.records import reviewer_name
    from quality_pipeline.warehouse.project import Project, current_user

    if llm == bool(path) or (llm and reviewer):
        raise UsageError("give either a file of people's labels, or --llm alone.")
    filters = chosen_filters(first, last, app, surface, model, prompt_version, tag)
    opened = Project(project)
    if path:
        name = reviewer_name(current_user() if reviewer is None else reviewer)
        rows = read_label_file(path, opened.settings)
        chosen = _chosen(opened, named_audit(rows) if audit_id is None else audit_id, filters)
        view.say_taken(chosen, take_labels(opened, chosen, rows, name))
        view.print_result(opened, chosen, form)
        return
    from quality_pipeline.insights.audits.llm_labels import label_by_llm

    chosen = _chosen(opened, audit_id, filters)
    with shown_progress() as progress:
        unlabelled = label_by_llm(opened, chosen, current_user(), progress)
    view.say_unlabelled(unlabelled)
    result = view.print_result(opened, chosen, form)
    exit_if_unfinished(progress)
    if not result["llm_labels"]:
        raise QualityError("the LLM labelled no answer.")


@app.command("list")
def list_all(
    first: FirstDay = None,
    last: LastDay = None,
    app: OnlyApp = None,
    form: FormatOption = Format.table,
    project: ProjectOption = HERE,
) -> None:
    """List the audits, the newest first."""
    from quality_pipeline.cli.audit_view import print_audits
    from quality_pipeline.warehouse.project import Project

    opened = Project(project)
    if found := _fitting(opened, chosen_filters(first, last, app, None, None, None, None)):
        print_audits(opened, found, form)
    else:
        say(_none_fits(opened).capitalize())


@app.command()
def remove(
    number: Annotated[int, typer.Argument(metavar="ID", help="The audit's id.")],
    yes: Annotated[bool, typer.Option("--yes", help="Delete it even if it has labels.")] = False,
    project: ProjectOption = HERE,
) -> None:
    """Delete an audit and its labels."""
    from quality_pipeline.insights.audits.records import find_audit, labels_of, remove_audit
    from quality_pipeline.warehouse.project import Project

    opened = Project(project)
    chosen = find_audit(opened, number)
    if (labels := len(labels_of(opened, chosen))) and not yes:
        raise UsageError(f"audit {number} has {counted(labels, 'label')}. Add --yes to delete it.")
    remove_audit(opened, chosen)
    say(f"Audit {number} is deleted.")


def _fitting(project: "Project", filters: "Filters") -> "list[Audit]":
    from quality_pipeline.insights.audits.records import list_audits

    return list_audits(project, filters.first, filters.last, **filters.labels, tag=filters.tag)


def _chosen(project: "Project", audit_id: int | None, filters: "Filters") -> "Audit":
    from quality_pipeline.insights.audits.records import find_audit

    if audit_id is not None:
        return find_audit(project, audit_id)
    if found := _fitting(project, filters):
        return found[0]
    raise NotFoundError(_none_fits(project))


def _none_fits(project: "Project") -> str:
    from quality_pipeline.insights.audits.records import list_audits

    if list_audits(project):
        return "no audit was drawn with these filters. `quality audit list` shows the others."
    return "there is no audit yet. `quality audit draw` starts one."
