"""`quality context compare`: may one context strategy replace another?"""

import math
from pathlib import Path
from typing import Annotated

import typer

from quality_pipeline.cli.console import say
from quality_pipeline.cli.options import HERE, Format, FormatOption, ProjectOption, Timing
from quality_pipeline.errors import UsageError
from quality_pipeline.records import Json

_STRATEGIES = "static-ranking, task-weighted, file.py:function or module:function."
_SIDES = ("baseline", "candidate")


def compare(
    corpus_file: Annotated[
        Path | None,
        typer.Argument(metavar="[CORPUS]", help="YAML or JSON. By default, the synthetic corpus."),
    ] = None,
    baseline: Annotated[str, typer.Option(metavar="STRATEGY", help=_STRATEGIES)] = "static-ranking",
    candidate: Annotated[
        str, typer.Option(metavar="STRATEGY", help="The strategy that is to replace the baseline.")
    ] = "task-weighted",
    max_latency_ms: Annotated[
        float, typer.Option(metavar="MS", help="The limit on the candidate's p95 planning time.")
    ] = 50,
    timeout_seconds: Annotated[
        float, typer.Option(metavar="S", help="When to give up on one call of a strategy.")
    ] = 10,
    timing: Timing = False,
    form: FormatOption = Format.jsonl,
    project: ProjectOption = HERE,
) -> None:
    """Replay a corpus under two strategies. Exits with 1 if the candidate fails the gate."""
    from quality_pipeline.config import load_settings
    from quality_pipeline.context.compare import gate
    from quality_pipeline.context.compare.corpus import SYNTHETIC, read_corpus
    from quality_pipeline.context.compare.trial import try_strategy
    from quality_pipeline.context.labels import Labels
    from quality_pipeline.spreadsheets import as_text

    if not 0 <= max_latency_ms < math.inf:
        raise UsageError("--max-latency-ms must be a number, 0 or more.")
    if not 0 < timeout_seconds <= 3600:
        raise UsageError("--timeout-seconds must be over 0 and at most 3600.")
    labels = Labels(load_settings(project).context)
    corpus = read_corpus(corpus_file or SYNTHETIC)
    old, new = (try_strategy(s, corpus, labels, timeout_seconds) for s in (baseline, candidate))
    objections = gate.object_to(corpus, old, new, max_latency_ms)
    _print(gate.report(corpus, old, new, objections), form)
    for side, trial in zip(_SIDES, (old, new), strict=True):
        if trial.printed:
            say(f"The {side} printed:\n{trial.printed}")
        if timing:
            say(as_text({"side": side} | trial.tally.timing()))
    if unsteady := gate.unsteady(old):
        say(f"The baseline is not deterministic, so this result may not repeat: {unsteady}")
    for condition, objection in objections.items():
        if objection:
            say(f"Failed {condition}: {objection}")
    if any(objections.values()):
        raise typer.Exit(1)


def _print(report: Json, form: Format) -> None:
    from quality_pipeline.cli.formats import write_rows
    from quality_pipeline.cli.tables import number, plain, print_heading, print_pairs, print_table

    if form is Format.jsonl:
        write_rows([report], [*report], form)
    elif form is Format.csv:
        row: Json = {}
        for name, part in report.items():
            is_nested = isinstance(part, dict)
            row |= {f"{name}_{key}": part[key] for key in part} if is_nested else {name: part}
        write_rows([row], [*row], form)
    else:
        figures = [
            {"metric": name, "change": change} | {side: report[side][name] for side in _SIDES}
            for name, change in report["change"].items()
        ]
        print_pairs(
            [(side, report[side]["strategy"]) for side in _SIDES]
            + [(f"corpus {key}", str(value)) for key, value in report["corpus"].items()]
        )
        columns = [*(number(s, spelling=".6f") for s in _SIDES), number("change", spelling="+.6f")]
        print_table(figures, [plain("metric"), *columns], report["version"])
        print_heading(f"Gate {'passed' if report['passed'] else 'failed'}")
        print_pairs((name, "passed" if ok else "failed") for name, ok in report["gate"].items())
