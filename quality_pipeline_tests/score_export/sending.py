"""Settings, turns and passes for the tests of exported scores."""

from quality_pipeline.pipeline import send_scores
from quality_pipeline.progress import Progress
from quality_pipeline.reports.status import build_status
from quality_pipeline_tests.workbench import GROUNDED, turn

ID = "quality_pipeline.score.id"
NAME = "gen_ai.evaluation.name"
ONE_METRIC = 'metrics = ["faithfulness"]'


def export(kind, *lines):
    return "\n".join(["[[score_exports]]", f'type = "{kind}"', *lines, ""])


def both(*lines):
    return export("langfuse", *lines) + export("otlp", *lines)


def trace_id(number):
    return f"{0xABC000 + number:032x}"


def traced(number, answer=GROUNDED, **fields):
    return turn(f"t{number}", answer, trace_id=trace_id(number), **fields)


def send(bench, records=None, **options):
    """Gives the notes of a pass, as one text."""
    if records is not None:
        bench.run(records)
    send_scores(bench.project, progress := Progress(), **options)
    return "\n".join(progress.notes)


def status(bench):
    return build_status(bench.project)["score_exports"]


def values(langfuse):
    return sorted((s["traceId"], s["name"], s["value"]) for s in langfuse.stored_scores())
