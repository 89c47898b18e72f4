"""`quality warnings`: incidents, and what to do with them."""

import re
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Annotated

import typer

from quality_pipeline.cli.console import counted, say
from quality_pipeline.cli.notify import try_notifiers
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

app = typer.Typer(name="warnings")

IncidentId = Annotated[int, typer.Argument(metavar="ID", help="The incident's number.")]
Target = Annotated[str, typer.Argument(metavar="ID|RULE", help="An incident, or a rule.")]
OnlyApp = Annotated[str | None, typer.Option("--app", help="For a rule: only in this app.")]

_COLUMNS = (
    *("id", "status", "severity", "rule", "subject", "app", "detail", "next_step", "opened_at"),
    *("last_window_end", "resolved_at", "silenced_until", "began_at"),
    *("topic_id", "topic_name", "cause"),
)
_MINUTES = {"m": 1, "h": 60, "d": 1440}


@app.callback(invoke_without_command=True)
def show(
    context: typer.Context,
    everything: Annotated[bool, typer.Option("--all", help="Resolved ones too.")] = False,
    form: FormatOption = Format.table,
    project: ProjectOption = HERE,
) -> None:
    """List the open incidents."""
    if context.invoked_subcommand:  # options given before its name hold for it too
        context.default_map = {context.invoked_subcommand: {"project": project, "form": form}}
        return
    from quality_pipeline.cli.formats import write_rows
    from quality_pipeline.cli.tables import print_pairs, shown
    from quality_pipeline.monitor.incidents import list_incidents
    from quality_pipeline.monitor.topics import named_subject
    from quality_pipeline.monitor.troubles import Trouble, troubles_of
    from quality_pipeline.warehouse.project import Project

    incidents = list_incidents(Project(project), with_resolved=everything)
    if form is not Format.table:
        write_rows(incidents, _COLUMNS, form)
        return
    live = troubles_of(row for row in incidents if not row["resolved_at"])
    for trouble in (*live, *(Trouble([row]) for row in incidents if row["resolved_at"])):
        for row in trouble.incidents:
            state = f"{row['status']}; began {shown(row['began_at'])}"
            if row["silenced_until"]:
                state += f"; silenced until {shown(row['silenced_until'])}"
            advice = row["next_step"]
            if row is not trouble.cause:
                advice = f"This is the same fall as incident {trouble.cause['id']}."
            text = f"{named_subject(row)}: {row['rule']} ({state})\n{row['detail']}\n{advice}\n"
            print_pairs([(f"{row['id']:>3} {row['severity'].upper():8}", text)])
    if not incidents:
        say("No incident is open. `quality report` shows past warnings.")


@app.command()
def ack(incident: IncidentId, project: ProjectOption = HERE) -> None:
    """Acknowledge an incident. It opens again if it gets worse."""
    from quality_pipeline.monitor.incidents import acknowledge
    from quality_pipeline.warehouse.project import Project, current_user

    acknowledge(Project(project), incident, current_user())
    say(f"Incident {incident} is acknowledged.")


@app.command()
def resolve(incident: IncidentId, project: ProjectOption = HERE) -> None:
    """Close an incident by hand. A later warning opens a new one."""
    from quality_pipeline.monitor import incidents
    from quality_pipeline.warehouse.project import Project, current_user

    incidents.resolve(Project(project), incident, current_user())
    say(f"Incident {incident} is resolved. `quality warnings reopen {incident}` undoes that.")
    _send_notices(project)


@app.command()
def reopen(incident: IncidentId, project: ProjectOption = HERE) -> None:
    """Undo `resolve` or `ack`. Notifiers that heard it resolve hear that it is open again."""
    from quality_pipeline.monitor import incidents
    from quality_pipeline.warehouse.project import Project, current_user

    incidents.reopen(Project(project), incident, current_user())
    say(f"Incident {incident} is open.")
    _send_notices(project)


@app.command()
def silence(
    target: Target,
    span: Annotated[
        str, typer.Option("--for", metavar="SPAN", help="Such as 30m, 4h or 7d; 0m ends it.")
    ] = "24h",
    only_app: OnlyApp = None,
    project: ProjectOption = HERE,
) -> None:
    """Hold back notices for a time. The warnings are still recorded."""
    from quality_pipeline.monitor import incidents
    from quality_pipeline.warehouse.project import Project, current_user

    if not (parts := re.fullmatch(r"(\d{1,4}) ?([mhd])", span.strip().lower())):
        raise UsageError(f"--for takes a span such as 30m, 4h or 7d, not {span!r}.")
    if not int(parts[1]):
        unsilence(target, only_app, project)
        return
    until = datetime.now(UTC) + timedelta(minutes=int(parts[1]) * _MINUTES[parts[2]])
    incidents.silence(Project(project), _named(target, only_app), only_app, until, current_user())
    say(
        f"Silenced {target} until {until:%Y-%m-%d %H:%M} UTC. `quality warnings unsilence` ends it."
    )


@app.command()
def unsilence(target: Target, only_app: OnlyApp = None, project: ProjectOption = HERE) -> None:
    """End the silences that hold back an incident, or those of a rule."""
    from quality_pipeline.monitor.incidents import end_silences
    from quality_pipeline.monitor.silences import list_silences
    from quality_pipeline.warehouse.project import Project, current_user

    opened = Project(project)
    if ended := end_silences(opened, _named(target, only_app), only_app, current_user()):
        say(f"Ended the silence of {' and of '.join(silence.target for silence in ended)}.")
    else:
        others = ", ".join(silence.target for silence in list_silences(opened))
        say("There is no such silence." + (f" These are silenced: {others}." if others else ""))


@app.command()
def backtest(
    changes: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="A key of [rules]; repeatable."),
    ] = None,
    settings: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A TOML file with other [rules].")
    ] = None,
    first: FirstDay = None,
    last: LastDay = None,
    form: FormatOption = Format.table,
    project: ProjectOption = HERE,
) -> None:
    """Show what other settings would have fired on past days. Stores and sends nothing."""
    from quality_pipeline.cli.formats import write_rows
    from quality_pipeline.cli.tables import plain, print_table, prose
    from quality_pipeline.monitor import backtest as past
    from quality_pipeline.monitor.topics import named_subject
    from quality_pipeline.warehouse.project import Project

    check_span(first, last)
    opened = Project(project)
    rules = past.other_rules(opened, settings, changes or [])
    rows = past.backtest(opened, rules, first, last)
    if form is not Format.table:
        write_rows(rows, past.COLUMNS, form)
    elif rows:
        figures = (plain("current"), plain("would be", "would_be"), plain("metric"), plain("value"))
        named = [row | {"subject": named_subject(row)} for row in rows]
        print_table(named, [plain("day"), plain("rule"), prose("subject"), *figures])
    current, other = (sum(bool(row[key]) for row in rows) for key in ("current", "would_be"))
    say(f"{counted(current, 'warning')} under today's settings, and {other:,} under these.")
    if left_out := past.not_replayed(opened.settings.rules, rules):
        say(f"Not replayed, since only the timer runs them: {', '.join(left_out)}.")


def _named(target: str, only_app: str | None) -> int | str:
    """The incident's number, or the rule's name."""
    from quality_pipeline.monitor.rules import RULE_NAMES

    if not (target.isdecimal() or target in RULE_NAMES):
        raise UsageError(
            f"{target!r} is neither an incident's number nor one of {', '.join(RULE_NAMES)}."
        )
    if target.isdecimal() and only_app is not None:
        raise UsageError("--app goes with a rule's name, not with an incident's number.")
    return int(target) if target.isdecimal() else target


def _send_notices(project: Path) -> None:
    from quality_pipeline.monitor.watch import send_notices
    from quality_pipeline.warehouse.project import Project

    for problem in send_notices(Project(project)):
        say(problem)


app.command("test")(try_notifiers)
