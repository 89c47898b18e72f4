"""Pages from templates, with what every template may use."""

import secrets
from collections.abc import Mapping
from functools import partial
from typing import Any

import jinja2
from fastapi import Request
from fastapi.responses import HTMLResponse, RedirectResponse

from quality_pipeline.digests import digest
from quality_pipeline.errors import AmbiguousIdError
from quality_pipeline.metric_names import (
    ON_TOPIC_CAVEAT,
    SIGNAL_METRICS,
    is_offline_version,
    shown_name,
)
from quality_pipeline.monitor.firings import subject_name
from quality_pipeline.records import NO_VALUE
from quality_pipeline.reports.browsing import Filters
from quality_pipeline.reports.conversations import GRAVE_SIGNALS
from quality_pipeline.reports.spelling import ABSENT, FILTERS, plural
from quality_pipeline.scoring.selection import EARLIER_READING, EVIDENCE_KINDS, REASONS
from quality_pipeline.text.answer_text import answer_text
from quality_pipeline.web.actions import take_toast
from quality_pipeline.web.evidence import evidence_link
from quality_pipeline.web.links import (
    SECTIONS,
    audit_url,
    carried_to,
    conversation_url,
    filtered_link,
    filters_for,
    link,
    source_url,
    split_url,
    topic_url,
    turn_url,
)
from quality_pipeline.web.markdown import markdown_html, plain_html
from quality_pipeline.web.marking import pieces


def render(request: Request, template: str, status: int = 200, /, **values: Any) -> HTMLResponse:
    """The template's page. `query` is what the page obeyed, and `typed` what it was asked."""
    query = dict(request.query_params)
    # A turn's page stands within the list that it was opened from.
    within = split_url(query["list"]) if "list" in query else (request.url.path, query)
    page = _TEMPLATES.get_template(f"{template}.html").render(
        request=request,
        query=query,
        typed=getattr(request.state, "typed", query),
        mistakes=getattr(request.state, "mistakes", []),
        kept=filters_for(*within),
        section=within[0],
        toast=take_toast(request),
        once=secrets.token_urlsafe(12),
        can_write=getattr(request.state, "role", None) != "viewer",
        **values,
    )
    return HTMLResponse(page.encode(errors="replace"), status)


def choose_app(request: Request, error: AmbiguousIdError) -> HTMLResponse:
    url_in = partial(turn_url if error.kind == "turn" else conversation_url, error.name)
    return render(request, "choose_app", 409, **vars(error), url_in=url_in)


def see_other(url: str) -> RedirectResponse:
    return RedirectResponse(url, 303)


def _form_id(action: str, fields: Mapping[str, object]) -> str:
    """Names a form alike in each drawing of its page, so that what was typed in it is kept."""
    lasting = [ascii(field) for field in fields.items() if field[0] != "version"]
    return f"form-{digest(action, lasting)[:12]}"


_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("quality_pipeline.web"),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
    finalize=lambda value: ABSENT if value is None else value,
)
_TEMPLATES.globals |= {
    "link": link,
    "filtered_link": filtered_link,
    "filters_for": filters_for,
    "carried_to": carried_to,
    "turn_url": turn_url,
    "topic_url": topic_url,
    "audit_url": audit_url,
    "source_url": source_url,
    "conversation_url": conversation_url,
    "markdown_html": markdown_html,
    "plain_html": plain_html,
    "SIGNAL_METRICS": SIGNAL_METRICS,
    "GRAVE_SIGNALS": GRAVE_SIGNALS,
    "Filters": Filters,
    "NO_VALUE": NO_VALUE,
    "SECTIONS": SECTIONS,
    "form_id": _form_id,
    "answer_text": answer_text,
    "pieces": pieces,
    "plural": plural,
    "subject_name": subject_name,
    "meanings": REASONS,
    "EARLIER_READING": EARLIER_READING,
    "EVIDENCE_KINDS": EVIDENCE_KINDS,
    "ON_TOPIC_CAVEAT": ON_TOPIC_CAVEAT,
    "is_offline_version": is_offline_version,
    "shown_name": shown_name,
    "evidence_link": evidence_link,
}
_TEMPLATES.filters |= FILTERS
