"""The server-rendered pages. A new one is a module here and a line in `ROUTERS`.

A module that uses `page_router()` has its wrong filters explained and its actions run once.

- A form is the macro `ui.post`. Raise `UsageError` to refuse it, or `FieldError` for a wrong
  parameter of the page. `static/forms.js` sends it, and redraws the page with Idiomorph.
- An action returns `Done(message, to, undo=Undo(action, fields))`.
- A write over something that may have changed has a hidden `version` from `version_of`, which
  `require_version` checks.
- A link is `filtered_link(path, filters)`, and the sidebar needs a line in `SECTIONS`.
- An answer with its claims is `ui.marked_answer` and `ui.claim_evidence`, or `markdown_html`.
"""

from importlib.util import find_spec
from pathlib import Path

from fastapi import FastAPI
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

from quality_pipeline.web.pages import (
    audit_queue,
    audits,
    compare,
    context,
    conversations,
    eval_runs,
    fixtures,
    health,
    inbox,
    incident_actions,
    overview,
    promotions,
    replays,
    report,
    sources,
    tools,
    topic_actions,
    topics,
    turn,
    turns,
    warnings,
)

ROUTERS = [
    promotions.router,  # before a conversation's page, which would take `promote` for an id
    overview.router,
    turns.router,
    turn.router,
    inbox.router,
    replays.router,
    fixtures.router,
    eval_runs.router,
    warnings.router,
    incident_actions.router,
    context.router,
    health.router,
    conversations.router,
    tools.router,
    topics.router,
    topic_actions.router,
    sources.router,
    audits.router,
    audit_queue.router,
    compare.router,
    report.router,
]


def add_pages(app: FastAPI) -> None:
    for router in ROUTERS:
        app.include_router(router, include_in_schema=False)
    app.get("/static/plotly.min.js", include_in_schema=False)(_chart_library)
    app.mount("/static", StaticFiles(packages=[("quality_pipeline.web", "static")]))


def _chart_library() -> FileResponse:
    """From the installed package, which is never imported."""
    package = find_spec("plotly")
    path = Path((package and package.origin) or "").parent / "package_data" / "plotly.min.js"
    return FileResponse(path, headers={"Cache-Control": "max-age=86400"})
