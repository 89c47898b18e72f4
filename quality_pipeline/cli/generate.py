"""`quality eval generate`: write a suite from the traffic, or from documents."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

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
    option,
)
from quality_pipeline.errors import QualityError, UsageError

if TYPE_CHECKING:
    from quality_pipeline.generation.suite_files import Order
    from quality_pipeline.reports.browsing import Filters
    from quality_pipeline.warehouse.project import Project

UNANSWERABLE_SHARE = 0.2


def generate(
    documents: Annotated[
        Path | None,
        typer.Argument(metavar="[DOCUMENTS]", help="A folder for the LLM to write questions on."),
    ] = None,
    size: Annotated[
        int, option("--size", "The largest number of cases to write.", min=1, max=2_000)
    ] = 50,
    output: Annotated[
        Path | None, option("--output -o", "The file; in evals/ by default.", metavar="FILE")
    ] = None,
    force: Annotated[bool, option("--force", "Replace the file if it exists.")] = False,
    target: Annotated[
        str | None, option("--target", "A URL, file.py:function, a suite's name, or YAML.")
    ] = None,
    contexts: Annotated[
        bool | None,
        option("--contexts/--no-contexts", "Give cases their documents, in place of retrieval."),
    ] = None,
    uncovered: Annotated[
        bool, option("--uncovered", "Only for the topics that no suite covers.")
    ] = False,
    coverage: Annotated[
        bool, option("--coverage", "Only show which topics the suites cover.")
    ] = False,
    unanswerable: Annotated[
        float | None,
        option(
            "--unanswerable",
            "With documents, the share of questions with no answer: 0.2 by default.",
            min=0,
            max=1,
        ),
    ] = None,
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
    """Write a suite from each topic's typical questions, or with the LLM from your documents."""
    from quality_pipeline.generation.suite_files import Order
    from quality_pipeline.warehouse.project import Project

    filters = chosen_filters(first, last, app, surface, model, prompt_version, tag)
    order = Order(size, output, target, contexts, force)
    if documents is None:
        if unanswerable is not None:
            raise UsageError("--unanswerable needs a folder of documents.")
        _from_traffic(Project(project), filters, order, form, uncovered, coverage)
    elif uncovered or coverage or any((first, last, surface, model, prompt_version, tag)):
        raise UsageError("--uncovered, --coverage and all filters but --app are for traffic only.")
    else:
        share = UNANSWERABLE_SHARE if unanswerable is None else unanswerable
        if not 0 <= share <= 1:
            raise UsageError("--unanswerable is a share from 0 to 1.")
        _from_documents(Project(project), documents, order, form, share, app)


def _from_traffic(
    project: "Project",
    filters: "Filters",
    order: "Order",
    form: Format,
    uncovered: bool,
    coverage: bool,
) -> None:
    from quality_pipeline.cli import generate_view as view
    from quality_pipeline.cli.progress import shown_progress
    from quality_pipeline.generation import from_traffic
    from quality_pipeline.generation.traffic import Traffic
    from quality_pipeline.reports.browsing import extent
    from quality_pipeline.warehouse.project import current_user

    days = extent(project, filters).days
    if not days or not (traffic := Traffic(project, filters, days, current_user())).subjects:
        raise UsageError(
            "no logged questions match. `quality run PATH` reads logs, and "
            "`quality eval generate FOLDER` writes a suite from documents."
        )
    with shown_progress(prints_data=True) as progress:
        topics, suites = (
            from_traffic.topic_coverage(traffic, progress)
            if coverage
            else from_traffic.generate_from_traffic(traffic, order, progress, uncovered=uncovered)
        )
    view.print_from_traffic(project, topics, suites, days, form)
    is_all_covered = uncovered and all(topic["existing_cases"] for topic in topics)
    if not (suites or coverage or is_all_covered):
        raise QualityError("no question has a good answer to go by, so no file was written.")


def _from_documents(
    project: "Project", folder: Path, order: "Order", form: Format, share: float, app: str | None
) -> None:
    from quality_pipeline.cli import generate_view as view
    from quality_pipeline.cli.progress import shown_progress
    from quality_pipeline.generation.documents import read_library
    from quality_pipeline.generation.from_documents import generate_from_documents
    from quality_pipeline.scoring.backends.providers import Backends

    library = read_library(folder)
    view.print_library(library, form)
    if not library.documents:
        raise UsageError(f"{folder} holds no Markdown, HTML or text that can be used.")
    with shown_progress() as progress:
        done = generate_from_documents(library, order, Backends(project, progress), share, app)
    view.print_from_documents(project, library, done, order.size, progress, form)
    if not done.suites:
        raise QualityError("no case was kept, so no file was written.")
