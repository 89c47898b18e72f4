"""The web application."""

from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI
from starlette.middleware.body_limit import RequestBodyLimitMiddleware

from quality_pipeline.config import ServeSettings, load_settings
from quality_pipeline.web import sign_in
from quality_pipeline.web.api import add_api
from quality_pipeline.web.failures import add_failure_handlers
from quality_pipeline.web.guard import Guard, needs_tokens
from quality_pipeline.web.pages import add_pages
from quality_pipeline.web.tokens import has_tokens, load_tokens


def create_app(
    directory: Path, dagster_url: str | None = None, settings: ServeSettings | None = None
) -> FastAPI:
    """`settings` stand in for the project's [serve] table, which is read only here."""
    settings = settings or load_settings(directory).serve
    tokens = load_tokens() if needs_tokens(settings) else []
    app = FastAPI(
        title="quality-pipeline",
        version=version("quality-pipeline"),
        docs_url=None,  # both viewers load their scripts from outside
        redoc_url=None,
        # The OTEL_* variables in a user's shell may well point at this very server.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.directory, app.state.dagster_url = directory.resolve(), dagster_url
    app.state.settings, app.state.tokens = settings, tokens
    app.state.ignores_tokens = not tokens and has_tokens()
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=settings.max_body_bytes)
    app.add_middleware(Guard, settings=settings, tokens=tokens)
    add_failure_handlers(app)
    app.include_router(sign_in.router)
    add_api(app)
    add_pages(app)
    return app
