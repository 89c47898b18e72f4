"""The module that Dagster loads."""

import os
from pathlib import Path

from quality_pipeline.hosting.standalone import build_definitions

# `quality serve` starts Dagster elsewhere. Runs go back, so relative paths mean what they do to it.
if folder := os.environ.get("QUALITY_SERVE_FOLDER"):
    os.chdir(folder)

defs = build_definitions(
    Path(os.environ.get("QUALITY_PROJECT", ".")), os.environ.get("QUALITY_DASHBOARD_URL")
)
