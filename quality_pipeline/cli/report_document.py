"""`quality report` as a file or a message."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from quality_pipeline.cli.console import say
from quality_pipeline.cli.notify import tell_outcomes
from quality_pipeline.errors import UsageError

if TYPE_CHECKING:
    from quality_pipeline.reports.browsing import Filters


class ReportFormat(StrEnum):
    table = "table"
    jsonl = "jsonl"
    csv = "csv"
    html = "html"
    markdown = "markdown"


DOCUMENT_FORMATS = (ReportFormat.html, ReportFormat.markdown)

_ENDINGS = {".html": "html", ".htm": "html", ".md": "markdown", ".markdown": "markdown"}


class Asked(NamedTuple):
    filters: "Filters"
    quotes: int
    topic_names: bool


def write_document(directory: Path, asked: Asked, form: str | None, output: Path | None) -> None:
    from quality_pipeline.reports.document.build import build_document
    from quality_pipeline.reports.document.html import as_html
    from quality_pipeline.reports.document.markdown import as_markdown
    from quality_pipeline.warehouse.project import Project, current_user

    if output:
        form = _format_for(output, form)
    document = build_document(
        Project(directory),
        asked.filters,
        current_user(),
        quotes=asked.quotes,
        topic_names=asked.topic_names,
    )
    text = as_html(document) if form == ReportFormat.html else as_markdown(document)
    if output:
        output.write_text(text, encoding="utf-8")
        say(f"Wrote {output}. {document.headline.text}")
    else:
        sys.stdout.write(text)
    for warning in document.warnings:
        say(warning)
    if document.has_unnamed_topics:
        say("Topics go by number, since their names are users' words. --topic-names shows them.")


def send_document(directory: Path, asked: Asked, names: list[str]) -> None:
    from quality_pipeline.reports.weekly import send_now
    from quality_pipeline.warehouse.project import Project, current_user

    problems = send_now(
        Project(directory),
        names,
        asked.filters,
        current_user(),
        quotes=asked.quotes,
        topic_names=asked.topic_names,
    )
    tell_outcomes(problems, "the report")


def _format_for(output: Path, form: str | None) -> str:
    if output.suffix.lower() == ".pdf":
        raise UsageError("for a PDF, write the report as HTML, and print that from a browser.")
    if (form := form or _ENDINGS.get(output.suffix.lower())) not in DOCUMENT_FORMATS:
        raise UsageError(
            "--output goes with --format html or markdown, or a name like report.html."
        )
    if output.is_dir() or not output.parent.is_dir():
        raise UsageError(f"--output must name a file in a folder that exists, not {output}.")
    return str(form)
