"""The command that measures a judge against labelled turns."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from quality_pipeline.cli.console import counted
from quality_pipeline.cli.options import HERE, Format, FormatOption, ProjectOption
from quality_pipeline.errors import QualityError, UsageError
from quality_pipeline.metric_names import HALLUCINATION_METRICS

if TYPE_CHECKING:
    from quality_pipeline.cli.tables import Field
    from quality_pipeline.records import Json


def calibrate(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[PATH...]", help="Labelled files. With none, your corrections."),
    ] = None,
    corrections: Annotated[
        bool, typer.Option("--corrections", help="Add the turns you corrected to the files.")
    ] = False,
    label: Annotated[
        str | None,
        typer.Option(
            metavar="FIELD",
            help="The field that is true for a bad answer. By default it is `hallucinated`; with "
            "--metric it is the metric's name, and is true where the metric should be 1.",
        ),
    ] = None,
    inverted: Annotated[
        bool, typer.Option("--inverted", help="The field is true for a good answer instead.")
    ] = False,
    against: Annotated[
        str | None,
        typer.Option(
            metavar="JUDGE", help="Compare with `builtin`, `local` or a TOML file's [judge]."
        ),
    ] = None,
    sample: Annotated[
        int | None,
        typer.Option(min=2, max=10**9, metavar="N", help="Judge a stable sample of N turns."),
    ] = None,
    limit: Annotated[
        int, typer.Option(min=0, max=10_000, help="How many disagreements to list each way.")
    ] = 5,
    form: FormatOption = Format.table,
    project: ProjectOption = HERE,
    metric: Annotated[
        str, typer.Option(metavar="NAME", help="The metric to measure, such as a rubric's.")
    ] = "risk",
) -> None:
    """Measure a metric against labelled turns, or compare two judges on them."""
    from quality_pipeline.cli.formats import write_sections
    from quality_pipeline.cli.progress import exit_if_unfinished, shown_progress
    from quality_pipeline.scoring.calibration.labels import label_field
    from quality_pipeline.scoring.calibration.report import build_calibration
    from quality_pipeline.triage.corrected_labels import corrected_turns
    from quality_pipeline.warehouse.project import Project

    opened = Project(project)
    field = label_field(metric, label, inverted, opened)
    if (corrections or not paths) and metric not in HALLUCINATION_METRICS:
        raise UsageError(f"corrections say nothing about {metric}. Name a labelled file.")
    with shown_progress() as progress:
        sections = build_calibration(
            paths or [],
            opened,
            progress,
            corrected=corrected_turns(opened, progress) if corrections or not paths else None,
            field=field,
            metric=metric,
            against=against,
            sample=sample,
            limit=limit,
        )
        del progress.counts["undated"]  # no figure here depends on time
    if form is Format.table:
        _print_calibration(sections, *field.words)
    else:
        write_sections(sections, form)
    exit_if_unfinished(progress)
    if sections["overall"][0]["auroc"] is None:
        raise QualityError(
            "Errors left no scores for the {} or the {} answers.".format(*field.words)
        )


def _print_calibration(sections: Mapping[str, Sequence["Json"]], good: str, bad: str) -> None:
    from quality_pipeline.cli.tables import Field, number, plain, print_table, print_text, prose

    first = sections["overall"][0]
    print_text(
        f"Measured on {counted(first['turns'], 'turn')} ({first['hallucinated']:,} {bad}) "
        f"in {counted(first['groups'], 'group')}, with 95% intervals."
    )
    left_out = ("unlabelled", "unreadable", "not_sampled")
    if counts := [f"{first[key]:,} {key.replace('_', ' ')}" for key in left_out if first[key]]:
        print_text(f"Not judged: {', '.join(counts)}.")
    label = Field("label", lambda row: bad if row["label"] == "hallucinated" else good)
    for overall in sections["overall"]:
        own = {
            name: [row for row in rows if row["judge"] == overall["judge"]]
            for name, rows in sections.items()
        }
        _print_judge(overall, good, bad)
        if len(own["apps"]) > 1:
            _print_apps(own["apps"])
        fields = [plain("status", "judge_status"), plain("reason"), number("turns")]
        print_table(own["reasons"], [*fields, number(bad, "hallucinated")], "Turns without a score")
        fields = [
            plain("turn_id"),
            label,
            number("risk", spelling=".2f"),
            prose("claim" if good == "faithful" else "why", "claim"),
        ]
        for kind, title in (("false_alarm", "Worst false alarms"), ("missed", "Worst misses")):
            print_table([row for row in own["disagreements"] if row["kind"] == kind], fields, title)
    for comparison in sections["comparison"]:
        _print_comparison(comparison)


def _print_judge(row: "Json", good: str, bad: str) -> None:
    from quality_pipeline.cli.tables import number, plain, print_table, print_text

    figures = {"AUROC": "auroc", "balanced accuracy": "balanced_accuracy", "kappa": "kappa"}
    lines = [
        {
            "figure": name,
            "judge": _interval(row, key),
            "answer length": _interval(row, f"baseline_{key}"),
        }
        for name, key in figures.items()
    ]
    print_table(lines, [*map(plain, lines[0])], f"Judge: {row['judge']}")
    metric = "faithfulness" if row["metric"] == "risk" else row["metric"]
    faithful, hallucinated = (
        number(f"faithfulness_of_{kind}", spelling=".2f").cell(row)
        for kind in ("faithful", "hallucinated")
    )
    print_text(
        f"\n{row['graded']:,} graded, {row['skipped']:,} skipped (as their claim risk, or none). "
        f"Left out: {counted(row['errors'], 'error')}, {row['pending']:,} pending.\n"
        f"Mean {metric}: {faithful} for {good} answers, {hallucinated} for {bad} ones."
    )
    if row["metric"] != "risk":
        print_text(f"Here, risk is how far {metric} is from its best value.")
    if row["threshold"] is None:
        print_text("No risk threshold does better than chance.")
    else:
        accuracy = _interval(row, "threshold_balanced_accuracy")
        print_text(
            f"Suggested threshold: risk >= {row['threshold']:.3f}.\n"
            f"Its cross-validated balanced accuracy: {accuracy}"
        )


def _print_apps(rows: Sequence["Json"]) -> None:
    from quality_pipeline.cli.tables import number, print_table, prose

    app = prose("app")
    ranking = [_estimate("AUROC", "auroc"), _estimate("answer length", "baseline_auroc")]
    threshold = number("threshold", spelling=".3f")
    print_table(rows, [app, number("turns"), *ranking, threshold], "Risk, by app")
    calls = [_estimate("balanced accuracy", "balanced_accuracy"), _estimate("kappa", "kappa")]
    print_table(
        rows,
        [
            app,
            calls[0],
            number("length", "baseline_balanced_accuracy", ".2f"),
            calls[1],
            number("length", "baseline_kappa", ".2f"),
        ],
        "The judge's own call, by app",
    )


def _print_comparison(row: "Json") -> None:
    from quality_pipeline.cli.tables import print_heading, print_pairs, print_text

    print_heading(f"{row['judge']} against {row['against']}, on {counted(row['turns'], 'turn')}")
    print_pairs(
        [
            ("difference in AUROC", _interval(row, "auroc_difference")),
            ("share of calls that agree", _interval(row, "agreement")),
            ("kappa between them", _interval(row, "agreement_kappa")),
        ]
    )
    winner = row["winner"] and f"{row['winner']} ranks these turns better."
    print_text(winner or "These turns do not show that either judge is better.")


def _estimate(heading: str, key: str) -> "Field":
    from quality_pipeline.cli.tables import Field

    return Field(heading, lambda row: _interval(row, key))


def _interval(row: "Json", key: str) -> str:
    """A comma parts the ends, since kappa and differences can be negative."""
    from quality_pipeline.cli.tables import ABSENT

    if row[key] is None:
        return ABSENT
    return f"{row[key]:z.2f} ({row[f'{key}_low']:z.2f}, {row[f'{key}_high']:z.2f})"
