"""Cases from a Langfuse dataset, and items, runs and scores written back."""

from quality_pipeline.evals.langfuse.client import LangfuseSettings
from quality_pipeline.evals.langfuse.items import INERT_TAG, read_cases, set_archived, upsert_item
from quality_pipeline.evals.langfuse.runs import write_run

__all__ = [
    "INERT_TAG",
    "LangfuseSettings",
    "read_cases",
    "set_archived",
    "upsert_item",
    "write_run",
]
