"""The routes for programs."""

from fastapi import Depends, FastAPI
from fastapi.security import HTTPBearer

from quality_pipeline.web.api import (
    audits,
    comparisons,
    conversations,
    events,
    insights,
    monitoring,
    ratings,
    reports,
    scores,
    traces,
)
from quality_pipeline.web.failures import Failure

# It only tells OpenAPI about tokens; the guard checks them.
_BEARER = HTTPBearer(auto_error=False, description="Not needed on loopback.")


def add_api(app: FastAPI) -> None:
    for module in (
        reports,
        insights,
        audits,
        comparisons,
        conversations,
        ratings,
        scores,
        events,
        traces,
        monitoring,
    ):
        app.include_router(
            module.router,
            dependencies=[Depends(_BEARER)],
            responses={
                "4XX": {"model": Failure, "description": "Refused. Do not send it again."},
                503: {"model": Failure, "description": "Not done. Try again later."},
            },
        )
