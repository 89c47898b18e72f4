"""The names of the main jobs, and the config and tags that ask for a run."""

from datetime import date
from typing import Any

INGEST = "ingest"
UPDATE_DAYS = "update_days"
WATCH = "watch"
SEND_REPORT = "send_report"
WEEKLY_REPORT = "weekly_report"  # its schedule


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
