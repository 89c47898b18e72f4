"""The definitions as a code location of their own, which has our executor."""

import os
import warnings
from pathlib import Path

import dagster as dg

from quality_pipeline.config import load_settings
from quality_pipeline.defs.automation import STANDBY_SECONDS, TICK_SECONDS
from quality_pipeline.defs.build import definitions_of
from quality_pipeline.defs.names import Names
from quality_pipeline.hosting.executors import leasing_executor, spreading_executor
from quality_pipeline.hosting.supervisor import UPDATER_VARIABLE


def build_definitions(directory: Path, dashboard_url: str | None = None) -> dg.Definitions:
    directory = directory.resolve()
    is_spread = load_settings(directory).workers.executor == "celery"
    inner = spreading_executor(directory) if is_spread else dg.in_process_executor
    definitions = definitions_of(
        directory,
        Names(),
        executor=leasing_executor(directory, inner),
        tick_seconds=STANDBY_SECONDS if UPDATER_VARIABLE in os.environ else TICK_SECONDS,
    )
    if not dashboard_url:
        return definitions
    link = {"dashboard": dg.MetadataValue.url(dashboard_url)}
    with warnings.catch_warnings(action="ignore", category=dg.PreviewWarning):
        return definitions.map_asset_specs(func=lambda spec: spec.merge_attributes(metadata=link))
