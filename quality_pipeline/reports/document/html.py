"""A report as one HTML file that needs nothing else, and as the body of a mail."""

from collections.abc import Sequence

import jinja2
from markupsafe import Markup

from quality_pipeline.reports.document import svg
from quality_pipeline.reports.document.blocks import Document
from quality_pipeline.reports.spelling import FILTERS
from quality_pipeline.text.escaping import one_line

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("quality_pipeline.reports.document"),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
    undefined=jinja2.StrictUndefined,
    finalize=lambda v: one_line(v) if isinstance(v, str) and not isinstance(v, Markup) else v,
)
_TEMPLATES.globals["svg"] = svg
_TEMPLATES.filters["kind"] = lambda block: type(block).__name__
_TEMPLATES.filters["prose"] = lambda text: FILTERS["with_commands"](one_line(text))


def as_html(document: Document) -> str:
    return _TEMPLATES.get_template("report.html").render(document=document)


def as_mail(documents: Sequence[Document], ending: str) -> str:
    """Mail programs drop SVG and style sheets, so this has neither."""
    return _TEMPLATES.get_template("mail.html").render(documents=documents, ending=ending)
