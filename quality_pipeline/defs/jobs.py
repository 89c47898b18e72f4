"""The jobs, and the config and tags that ask for a run."""

from datetime import date
from typing import Any

import dagster as dg

from quality_pipeline.defs.assets import raw_events

INGEST = dg.define_asset_job(
    "ingest", [raw_events], description="Read new records into raw_events."
)
UPDATE_DAYS = dg.define_asset_job(
    "update_days",
    dg.AssetSelection.assets(raw_events).downstream(include_self=False),
    description="Bring a stretch of days up to date, from extraction to warnings.",
)


def printing_from(level: str) -> dict[str, Any]:
    """Run config that sets the least level to print. The UI shows every event all the same."""
    return {"loggers": {"console": {"config": {"log_level": level}}}}


# With no config, a run prints its DEBUG lines.
UNATTENDED = printing_from("WARNING")


def stretch_tags(first: date, last: date) -> dict[str, str]:
    return {
        "dagster/asset_partition_range_start": first.isoformat(),
        "dagster/asset_partition_range_end": last.isoformat(),
    }
