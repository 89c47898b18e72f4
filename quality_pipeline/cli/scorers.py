"""`quality scorers`: list a team's own criteria, and try one before it is switched on."""

from collections.abc import Sequence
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
from quality_pipeline.errors import QualityError, UsageError

if TYPE_CHECKING:
    from quality_pipeline.records import Json

app = typer.Typer(name="scorers", invoke_without_command=True)


@app.callback()
def scorers(
    context: typer.Context, form: FormatOption = Format.table, project: ProjectOption = HERE
) -> None:
    """List the scorers in quality.toml with their coverage, or try one."""
    if context.invoked_subcommand:
        return
    from quality_pipeline.cli.formats import write_sections
    from quality_pipeline.cli.status_view import print_scorers
    from quality_pipeline.reports.scorers import scorer_sections
    from quality_pipeline.scoring.scorers import READY
    from quality_pipeline.warehouse.project import Project
    from quality_pipeline.warehouse.query import Queries

    with Queries(opened := Project(project)) as queries:
        sections = scorer_sections(opened, queries)
    if form is Format.table:
        print_scorers(sections)
    else:
        write_sections(sections, form)
    if not sections["scorers"]:
        say("No scorer is switched on in [scorers] in quality.toml.")
    say(f"Ready scorers: {', '.join(READY)}. `quality scorers try NAME` tries one.")


@app.command("try")
def try_on_turns(
    name: Annotated[
        str, typer.Argument(metavar="NAME", help="A scorer in quality.toml, or a ready one.")
    ],
    criterion: Annotated[
        str | None, typer.Option(help="Try a rubric with these words under that name instead.")
    ] = None,
    size: Annotated[int, typer.Option(min=1, max=1000, help="How many turns.")] = 20,
    only_app: Annotated[str | None, typer.Option("--app", help="Only this app.")] = None,
    first: FirstDay = None,
    last: LastDay = None,
    form: FormatOption = Format.table,
    project: ProjectOption = HERE,
) -> None:
    """Score some stored turns and print the results. No score is stored."""
    from quality_pipeline.cli.formats import write_rows
    from quality_pipeline.cli.progress import shown_progress
    from quality_pipeline.config import with_scorers
    from quality_pipeline.scoring.backends.providers import Backends
    from quality_pipeline.scoring.scorers import check_scorers, named_scorers
    from quality_pipeline.scoring.trial import try_scorer
    from quality_pipeline.warehouse.project import Project

    check_span(first, last)
    opened = Project(project)
    if criterion is not None:
        rubric = {name: {"type": "rubric", "criterion": criterion}}
        opened = Project(project, with_scorers(opened.settings, rubric))
    check_scorers(chosen := named_scorers(opened, [name]))
    if not chosen[0].is_enabled:
        raise UsageError(f"{name} cannot be tried: [judge] enabled is false.")
    with shown_progress() as progress:
        rows = try_scorer(chosen[0], Backends(opened, progress), size, only_app, first, last)
    if form is Format.table:
        _print_trial(rows)
    else:
        write_rows(rows, [*rows[0]], form)
    if calls := progress.counts["calls"]:
        say(f"Made {counted(calls, 'call')} to the LLM.")
    say("No score was stored.")
    if all(row["status"] == "error" for row in rows):
        raise QualityError(f"{name} failed on every turn: {rows[0]['reason']}")


def _print_trial(rows: Sequence["Json"]) -> None:
    from quality_pipeline.cli.tables import plain, print_table, print_text, prose
    from quality_pipeline.cli.turn_view import SCORE, WHY
    from quality_pipeline.stats import plus_four

    metrics = dict.fromkeys(row["metric"] for row in rows)
    named = [plain("metric")] if len(metrics) > 1 else []
    level = "conversation" if "conversation_id" in rows[0] else "turn"
    print_table(rows, [plain(f"{level}_id"), *named, SCORE, WHY, prose("answer")])
    for metric in metrics:
        own = [row for row in rows if row["metric"] == metric]
        if values := [row["value"] for row in own if row["status"] == "ok"]:
            mean, low, high, n = plus_four(len(values), sum(values), sum(v * v for v in values))
            print_text(
                f"{metric}: {mean:.2f} (95% interval {low:.2f} to {high:.2f}), "
                f"from {n} of {len(own)} {level}s."
            )
