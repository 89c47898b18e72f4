"""`quality warnings test`."""

from typing import Annotated

import typer

from quality_pipeline.cli.console import counted, say
from quality_pipeline.cli.options import HERE, ProjectOption
from quality_pipeline.errors import QualityError, UsageError


def try_notifiers(
    name: Annotated[
        str | None, typer.Argument(metavar="[NAME]", help="Only this notifier.")
    ] = None,
    project: ProjectOption = HERE,
) -> None:
    """Send a test message through each notifier, whatever its route."""
    from quality_pipeline.config import SETTINGS_FILE, load_settings
    from quality_pipeline.monitor.notifiers import send_trial

    settings = load_settings(project)
    if not settings.notifiers:
        raise UsageError(f"{project / SETTINGS_FILE} has no [[notifiers]].")
    if not (chosen := [n for n in settings.notifiers if name in (None, n.name)]):
        known = ", ".join(notifier.name for notifier in settings.notifiers)
        raise UsageError(f"no notifier is named {name!r}. The names are: {known}.")
    tell_outcomes(send_trial(settings, chosen), "the test message")


def tell_outcomes(problems: dict[str, str | None], what: str) -> None:
    for notifier, problem in problems.items():
        say(f"{notifier}: not sent: {problem}" if problem else f"{notifier}: sent.")
    if failed := sum(map(bool, problems.values())):
        raise QualityError(f"{counted(failed, 'notifier')} did not take {what}.")
