"""A sample project: two weeks of an invented shop's traffic, with three things to fix.

A prompt change has gone wrong, the help centre lacks a page, and it still has an outdated one.
"""

import gzip
import json
from collections.abc import Iterable
from datetime import UTC, date, datetime, timedelta
from importlib.resources import files
from pathlib import Path

from quality_pipeline.config import SETTINGS_FILE
from quality_pipeline.errors import UsageError
from quality_pipeline.records import Json
from quality_pipeline.templates.demo.chats import transcripts
from quality_pipeline.templates.demo.traffic import DAYS, Traffic
from quality_pipeline.templates.starter import copy_suites

PLAIN_DAYS = 4  # older files are gzipped, as log rotation leaves them
TRANSCRIPTS_FILE = "order-transcripts.jsonl"
_DEMO_MARK = ".quality/demo"


def prepare_demo(directory: Path) -> None:
    """Write the demo, unless it is there already. It never mixes with a real project."""
    if (directory / _DEMO_MARK).exists():
        return
    if any((directory / name).exists() for name in (SETTINGS_FILE, ".quality", "incoming")):
        raise UsageError(f"{directory} holds a project already. Give the demo a new folder.")
    write_demo_project(directory, last_day=datetime.now(UTC).date() - timedelta(days=1))
    (directory / _DEMO_MARK).parent.mkdir()
    (directory / _DEMO_MARK).touch()


def write_demo_project(directory: Path, last_day: date) -> None:
    """Write the settings, `evals/` and the logs. The same day gives the same bytes."""
    incoming = directory / "incoming"
    incoming.mkdir(parents=True, exist_ok=True)
    copy_suites(__name__, directory)
    (directory / SETTINGS_FILE).write_bytes((files(__name__) / SETTINGS_FILE).read_bytes())
    traffic = Traffic(last_day)
    for age in reversed(range(DAYS)):
        day = last_day - timedelta(days=age)
        lines = _as_lines(traffic.day(day))
        if age < PLAIN_DAYS:
            (incoming / f"chat-{day}.jsonl").write_bytes(lines)
        else:
            (incoming / f"chat-{day}.jsonl.gz").write_bytes(gzip.compress(lines, mtime=0))
    (incoming / TRANSCRIPTS_FILE).write_bytes(_as_lines(transcripts(last_day)))


def _as_lines(records: Iterable[Json]) -> bytes:
    return "".join(json.dumps(record) + "\n" for record in records).encode()
