"""The `quality` command. Each command imports what it needs, so that --help is quick."""

import io
import os
import sys
import traceback
from pathlib import Path
from typing import Annotated

import typer

from quality_pipeline.cli.commands import LazyGroup
from quality_pipeline.cli.console import say
from quality_pipeline.errors import QualityError
from quality_pipeline.garbage import collect_seldom

app = typer.Typer(
    name="quality",
    cls=LazyGroup,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"quality-pipeline {version('quality-pipeline')}")
        raise typer.Exit


@app.callback()
def _root(
    project: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The project's folder.  [default: .]")
    ] = None,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Tells you whether your RAG or agent product still gives good answers.

    Exit status: 0 done; 1 a gate failed; 2 bad usage, settings or input; 3 could not finish.
    """


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")
    collect_seldom()
    # Or each of NumPy's threads, one for each core, spins for 40 ms after its import.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    try:
        app()
    except SystemExit as ended:
        # typer and rich exit with 1 when a reader such as `head` has had enough.
        if isinstance(ended.__context__, BrokenPipeError):
            sys.exit(0)
        raise
    except QualityError as error:
        say(f"error: {error}")
        sys.exit(error.exit_status)
    except Exception as error:
        from quality_pipeline.warehouse.outages import outage_in

        if (outage := outage_in(error)) or isinstance(error, OSError):
            say(f"error: {outage or error}")
        else:
            traceback.print_exc()
        sys.exit(QualityError.exit_status)  # Python's own 1 would read as a failed gate
