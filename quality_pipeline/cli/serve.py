"""`quality serve`."""

from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from quality_pipeline.cli.console import say
from quality_pipeline.cli.options import HERE, ProjectOption
from quality_pipeline.errors import QualityError, UsageError

if TYPE_CHECKING:
    from quality_pipeline.warehouse.project import Project

USUAL_DAGSTER_PORT = 3000
SHOWN_LOG_LINES = 15


def serve(
    port: Annotated[
        int | None,
        typer.Option(min=1, max=65_535, metavar="N", help="The dashboard's port.  [default: 8000]"),
    ] = None,
    host: Annotated[
        str | None,
        typer.Option(
            metavar="ADDRESS",
            help="Where to listen. Beyond loopback, tokens are needed.  [default: 127.0.0.1]",
        ),
    ] = None,
    allowed_host: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A name to answer to, besides [serve] allowed_hosts."),
    ] = None,
    no_dagster: Annotated[
        bool, typer.Option("--no-dagster", help="Leave out Dagster; `quality run` takes new data.")
    ] = False,
    project: ProjectOption = HERE,
) -> None:
    """Serve the dashboard and the API, with Dagster's UI and daemon, until Ctrl-C."""
    from msgspec.structs import replace

    from quality_pipeline.warehouse.project import Project
    from quality_pipeline.web.app import create_app
    from quality_pipeline.web.server import Server, listen, url_of

    opened = Project(project)
    settings = opened.settings.serve
    settings = replace(settings, host=host or settings.host, port=port or settings.port)
    try:
        settings = replace(settings, allowed_hosts=(*settings.allowed_hosts, *(allowed_host or ())))
    except ValueError as error:
        raise UsageError(f"--allowed-host: {error}.") from None
    app = create_app(project, settings=settings)
    server, url = Server(app), url_of(settings.host, settings.port)
    with server.stopping_on_signals(), ExitStack() as started:
        advice = "Choose another with --port."
        listener = started.enter_context(listen(settings.host, settings.port, advice))
        if no_dagster:
            note = "Dagster is off: posted data and dropped files wait for `quality run`."
        else:
            from quality_pipeline.hosting.services import LOOPBACK, dagster_services

            dagster_port = _dagster_port(LOOPBACK, settings.dagster_port)
            dagster = started.enter_context(dagster_services(opened, dagster_port, url))
            server.has_failed = lambda: dagster.poll() is not None
            app.state.dagster_url = url_of(LOOPBACK, dagster_port)
            note = f"Dagster:   {app.state.dagster_url} (it takes a moment to start)"
        say(f"Dashboard: {url}\n{note}")
        if app.state.tokens:
            say(f"Listening on {settings.host}, without TLS. Requests need a token.")
        elif app.state.ignores_tokens:
            say("Tokens are set, but loopback asks for none unless [serve] require_tokens is true.")
        for unread in filter(Path.is_file, {Path.cwd() / ".env", opened.directory / ".env"}):
            say(f"{unread} is not read. Export the variables that `quality` should have.")
        say("Ctrl-C stops it.")
        server.run([listener])
        has_dagster_failed = not server.should_exit
    if has_dagster_failed:  # by now its last lines are in the log
        raise _dagster_failure(opened)


def _dagster_port(host: str, chosen: int | None) -> int:
    from quality_pipeline.web.server import listen

    advice = "Choose another for Dagster with `dagster_port` under [serve]."
    try:
        probe = listen(host, chosen or USUAL_DAGSTER_PORT, advice)
    except UsageError:
        if chosen:
            raise
        probe = listen(host, 0, advice)
    with probe:
        return int(probe.getsockname()[1])


def _dagster_failure(project: "Project") -> QualityError:
    from quality_pipeline.hosting.services import LOG_FILE

    log = project.state_directory / LOG_FILE
    ending = "\n".join(log.read_text(errors="replace").splitlines()[-SHOWN_LOG_LINES:])
    return QualityError(f"Dagster stopped, so the dashboard did too. The end of {log}:\n{ending}")
