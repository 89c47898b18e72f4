"""Suite runs as JUnit XML and as Markdown."""

from collections.abc import Iterable, Iterator, Mapping
from xml.etree import ElementTree

from quality_pipeline.evals.figures import check_figures
from quality_pipeline.evals.results import CaseResult
from quality_pipeline.evals.runner import SuiteRuns
from quality_pipeline.evals.store import StoredRun
from quality_pipeline.records import Json
from quality_pipeline.scoring.checks.outcome import CheckResult
from quality_pipeline.text.escaping import NOT_XML, markdown_table, markdown_text, one_line

LISTED_FAULTS = 50
_CELL_CHARACTERS = 300
_TAGS = {"failed": "failure", "error": "error"}


def run_name(row: Json) -> str:
    temperature = None if row["temperature"] is None else f"temperature {row['temperature']:g}"
    variant = ", ".join(filter(None, (row["model"], row["prompt_version"], temperature)))
    return f"{row['experiment']} ({variant})" if variant else str(row["experiment"])


def metrics_text(metrics: Mapping[str, float]) -> str:
    return ", ".join(f"{name} {value:.4f}" for name, value in metrics.items())


def faults(stored: StoredRun) -> Iterator[tuple[CaseResult, CheckResult]]:
    return ((case, c) for case in stored.run.cases for c in case.checks if c.status in _TAGS)


def junit_xml(suite_runs: SuiteRuns) -> bytes:
    """A trend never blocks, so what it found is output and not a failure."""
    root = ElementTree.Element("testsuites")
    for stored in suite_runs.runs:
        name, is_gate = run_name(stored.row), stored.row["kind"] == "gate"
        suite = _add(root, "testsuite", name=name, timestamp=f"{stored.row['time']:%FT%T}")
        for case in stored.run.cases:
            title = case.case_id + (f" (repeat {case.repeat + 1})" if case.repeat else "")
            seconds = ((case.turn and case.turn.latency_ms) or 0) / 1000
            element = _add(suite, "testcase", classname=name, name=title, time=f"{seconds:.3f}")
            bad = [check for check in case.checks if check.status in _TAGS]
            if bad and is_gate:
                message = "; ".join(f"{check.label}: {check.reason}" for check in bad)
                _add(element, _TAGS[case.status], _told(bad), message=message)
            elif not is_gate:
                _add(element, "system-out", _told(case.checks))
        if is_gate and not stored.run.cases:
            _add(
                _add(suite, "testcase", classname=name, name="cases"), "failure", message="no cases"
            )
    for tag, notes in (("skipped", suite_runs.left_out), ("error", suite_runs.broken)):
        for name, why in notes.items():
            suite = _add(root, "testsuite", name=name)
            _add(_add(suite, "testcase", classname=name, name="suite"), tag, message=str(why))
    counted = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}
    for element in (root, *root):
        element.attrib |= {key: str(len([*element.iter(tag)])) for key, tag in counted.items()}
    ElementTree.indent(root)
    xml: bytes = ElementTree.tostring(root, encoding="utf-8", xml_declaration=True)
    return xml + b"\n"


def markdown_summary(suite_runs: SuiteRuns) -> str:
    parts = []
    gates = [stored.row for stored in suite_runs.runs if stored.row["kind"] == "gate"]
    if gates:
        rows = [
            (run_name(r), r["status"].upper(), r["passed"], r["failed"], r["errors"]) for r in gates
        ]
        parts += ["## Gates", _table(("Suite", "Result", "Passed", "Failed", "Errors"), rows)]
    parts += [
        _cell(f"{run_name(row)}: {metrics_text(run.metrics)}")
        for row, run in suite_runs.runs
        if run.metrics
    ]
    trends = [
        (
            run_name(stored.row),
            c["check_name"],
            "{mean:.2f} ({mean_low:.2f} to {mean_high:.2f})".format_map(c) if c["cases"] else None,
            c["cases"],
            c["unsteady_cases"],
            c["errors"],
        )
        for stored in suite_runs.runs
        if stored.row["kind"] == "trend"
        for c in check_figures(stored.run)
    ]
    if trends:
        headings = ("Suite", "Check", "Mean (95% interval)", "Cases", "Unsteady", "Errors")
        parts += ["## Trends, which never block", _table(headings, trends)]
    for stored in suite_runs.runs:
        found = [
            (k.case_id, c.label, c.status, c.reason, c.expected, c.actual)
            for k, c in faults(stored)
        ]
        if found:
            headings = ("Case", "Check", "Result", "Why", "Expected", "Actual")
            parts += [f"### {_cell(run_name(stored.row))}", _table(headings, found[:LISTED_FAULTS])]
        if len(found) > LISTED_FAULTS:
            parts.append(f"And {len(found) - LISTED_FAULTS:,} more.")
        parts += map(_cell, stored.run.notes)
    for title, notes in (("Left out", suite_runs.left_out), ("Could not run", suite_runs.broken)):
        if notes:
            parts += [f"## {title}", _table(("Suite", "Why"), notes.items())]
    return "\n\n".join(parts) + "\n"


def _add(
    parent: ElementTree.Element, tag: str, text: str = "", **attributes: str
) -> ElementTree.Element:
    legal = {key: NOT_XML.sub("\ufffd", value) for key, value in attributes.items()}
    element = ElementTree.SubElement(parent, tag, legal)
    element.text = NOT_XML.sub("\ufffd", text)
    return element


def _told(checks: Iterable[CheckResult]) -> str:
    lines = []
    for check in checks:
        lines.append(f"{check.label}: {check.status}")
        details = {
            "why": check.reason,
            "expected": check.expected,
            "actual": check.actual,
            "score": check.score,
        }
        lines += [f"  {label}: {value}" for label, value in details.items() if value is not None]
    return "\n".join(lines)


def _table(headings: tuple[str, ...], rows: Iterable[Iterable[object]]) -> str:
    return markdown_table(headings, (map(_cell, row) for row in rows))


def _cell(value: object) -> str:
    return "" if value is None else markdown_text(one_line(str(value))[:_CELL_CHARACTERS])
