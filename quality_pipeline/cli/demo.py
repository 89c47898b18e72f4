"""The command that shows the product on sample traffic."""

import shlex
from pathlib import Path

from quality_pipeline.cli.console import say
from quality_pipeline.cli.options import HERE, ProjectOption
from quality_pipeline.cli.run import Folder, run

DEMO_FOLDER = Path("quality-demo")


def demo(folder: Folder = None, project: ProjectOption = HERE) -> None:
    """Build two weeks of sample traffic in ./quality-demo, run the pipeline and report."""
    from quality_pipeline.cli.report_view import print_report
    from quality_pipeline.reports.report import build_report
    from quality_pipeline.templates.demo import prepare_demo
    from quality_pipeline.warehouse.project import Project

    directory = folder or (DEMO_FOLDER if project == HERE else project)
    prepare_demo(directory)
    say(f"The demo's project is in {directory.resolve()}.")
    run(project=directory)
    report = build_report(Project(directory), first=None, last=None, app=None, size=5)
    print_report(report)
    say("\nA new prompt, v2, made the support bot on the web invent things. Try next:")
    say(f"  cd {shlex.quote(str(directory))}")
    for turn in report.sections["worst_turns"][:1]:
        say(f"  quality explain {turn['turn_id']}")
    say('  quality sql "select day, subject, rule, severity from warnings order by day"')
    say(
        "  quality eval run --kind gate --prompt-version v2    # the gate that would have caught it"
    )
    say("On your own logs, in another folder: quality init, then quality run PATH")
