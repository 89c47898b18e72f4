"""The command that shows the product on sample traffic."""

import os
import shlex
import shutil
import sys
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING

from quality_pipeline.cli.console import say
from quality_pipeline.cli.options import HERE, ProjectOption
from quality_pipeline.cli.run import Folder, run

if TYPE_CHECKING:
    from quality_pipeline.warehouse.project import Project

DEMO_FOLDER = Path("quality-demo")
# With these, all that the demo prints fits a screen of 24 lines and 100 columns.
SHOWN_FIXES = 3
WIDTH = 100


def demo(folder: Folder = None, project: ProjectOption = HERE) -> None:
    """Build two weeks of sample traffic in ./quality-demo, run the pipeline and say what to fix."""
    from quality_pipeline.templates.demo import prepare_demo
    from quality_pipeline.warehouse.project import Project

    directory = folder or (DEMO_FOLDER if project == HERE else project)
    prepare_demo(directory)
    say(f"The demo is two weeks of an invented shop's chat logs, in {directory}.")
    run(project=directory)
    opened = Project(directory)
    _print_fixes(opened)
    _print_incident(opened)
    quality, where = own_command(), f"--project {shlex.quote(str(directory))}"
    say("\nRead the whole report, or run the gate that would have caught prompt v2:")
    say(f"  {quality} report {where}")
    say(f"  {quality} eval run --kind gate --prompt-version v2 {where}")
    say("Open the dashboard, at http://127.0.0.1:8000:")
    say(f"  {quality} serve {where}")


def own_command() -> str:
    """What starts this program in the user's shell, where `quality` may not be on PATH."""
    script = Path(sys.argv[0])
    if script.stem != "quality":
        return f"{_as_typed(Path(sys.executable))} -m quality_pipeline"
    found = shutil.which("quality")
    is_path_borrowed = "UV_RUN_RECURSION_DEPTH" in os.environ  # `uv run` extends it only for us
    if found and Path(found).resolve() == script.resolve() and not is_path_borrowed:
        return "quality"
    return _as_typed(script)


def _as_typed(program: Path) -> str:
    program = program.absolute()
    is_below = Path.cwd() in program.parent.parents
    return shlex.quote(str(program.relative_to(Path.cwd()) if is_below else program))


def _print_fixes(project: "Project") -> None:
    from quality_pipeline.cli.fix_view import bad_share, why_nothing
    from quality_pipeline.cli.tables import print_heading, print_text
    from quality_pipeline.reports.report import build_report

    report = build_report(project, first=None, last=None, app=None, size=1)
    fixes = report.sections["what_to_fix"][:SHOWN_FIXES]
    print_heading("What to fix")
    if not fixes:
        print_text(why_nothing(report))
    for place, fix in enumerate(fixes, 1):
        print_text(f"{place}. {fix['title']}")
        print_text(f"   {bad_share(fix)} went badly. The cause is {fix['cause']}.")


def _print_incident(project: "Project") -> None:
    """Print the open trouble that set off most rules, if there is one."""
    from quality_pipeline.cli.tables import print_heading, print_text
    from quality_pipeline.monitor.incidents import list_incidents
    from quality_pipeline.monitor.troubles import troubles_of

    if troubles := troubles_of(list_incidents(project, with_resolved=False)):
        trouble = max(troubles, key=lambda found: len(found.incidents))
        print_heading(f"Open incident ({trouble.severity}, since {trouble.began_at:%Y-%m-%d})")
        first_sentence, stop, _ = trouble.cause["detail"].partition(". ")
        print_text(textwrap.fill(first_sentence + stop, WIDTH))
