"""A cycle and `/turns` after many small cycles on one day, against the same turns loaded at once.

Usage: python benchmarks/small_cycles.py [CYCLES]

A cycle posts one turn and does what the assets do with it, without Dagster around them. The last
cycles span a whole round of merging and trimming, and take turns with the other project's.
"""

import json
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from statistics import mean, median

from common import cost_of_quality, distinct_turns
from fastapi.testclient import TestClient

from quality_pipeline.ingest.posted import keep_lines
from quality_pipeline.ingest.spool import empty_spool
from quality_pipeline.ingest.stage import ingest
from quality_pipeline.monitor.watch import watch
from quality_pipeline.pipeline import STAGES, days_behind
from quality_pipeline.privacy.sweeping import sweep_if_due
from quality_pipeline.progress import Progress
from quality_pipeline.reports.table_checks import audit
from quality_pipeline.warehouse.catalogue import RAW_EVENTS, TABLES
from quality_pipeline.warehouse.delta import LOG_COMMITS
from quality_pipeline.warehouse.project import Project
from quality_pipeline.web.app import create_app

TARGET = 1.5
MEASURED_CYCLES = LOG_COMMITS
CYCLES_A_BASELINE = 5
COMMAND_ROUNDS = 3


def cycle(folder: Path, lines: Sequence[bytes], *, is_measured: bool = True) -> None:
    """The checks and the timer write nothing to the tables, so only measured cycles have them."""
    project, progress = Project(folder), Progress()
    keep_lines(project, lines)
    ingest(project, [], progress)
    sweep_if_due(project, progress)
    days = days_behind(project)
    for stage in STAGES:
        stage.advance(project, days, progress)
    if is_measured:
        for table in TABLES:
            found = audit(project, table, None if table is RAW_EVENTS else days)
            if any(found.violations.values()):
                sys.exit(f"{table.name} fails a check: {found.violations}")
        watch(project, progress)
    if progress.notes:
        sys.exit("\n".join(progress.notes))


def loaded_at_once(folder: Path, lines: Sequence[bytes]) -> Path:
    folder.mkdir()
    cycle(folder, lines)
    empty_spool(Project(folder))  # a copy of the project would read the file again
    return folder


def page_of(folder: Path) -> Callable[[], object]:
    client = TestClient(create_app(folder), "http://127.0.0.1")
    client.get("/turns")  # the first request compiles the templates
    return lambda: client.get("/turns").raise_for_status()


def cpu_seconds(work: Callable[[], object]) -> float:
    started = time.process_time()
    work()
    return time.process_time() - started


def command_seconds(folder: Path, line: bytes) -> float:
    keep_lines(Project(folder), [line])
    return cost_of_quality("run", "--project", folder).cpu_seconds


def report(name: str, costs: Sequence[float], baseline: Sequence[float]) -> None:
    base = median(baseline)
    figures = {"last": costs[-1], "median": median(costs), "mean": mean(costs), "worst": max(costs)}
    print(f"{name}: {base * 1000:.0f} ms when loaded at once (worst {max(baseline) * 1000:.0f} ms)")
    for kind, cost in figures.items():
        print(f"  {kind}: {cost * 1000:.0f} ms; ratio: {cost / base:.2f} (target: {TARGET})")


def report_files(folder: Path) -> None:
    project = Project(folder)
    for table in TABLES:
        live = [size for sizes in project.open(table).file_sizes().values() for size in sizes]
        kept = [path.stat().st_size for path in Path(project.warehouse, table.name).glob("day=*/*")]
        log = [*Path(project.warehouse, table.name, "_delta_log").iterdir()]
        print(
            f"{table.name}: {len(live)} files of {sum(live) / 1e6:.2f} MB in use, "
            f"{len(kept):,} of {sum(kept) / 1e6:.1f} MB on disk, {len(log)} in the log"
        )


def main(root: Path, count: int) -> None:
    moment = {"time": datetime.now(UTC).isoformat()}
    turns = distinct_turns(count + COMMAND_ROUNDS + 1)
    lines = [json.dumps(turn | moment).encode() for turn in turns]
    (small := root / "small").mkdir()
    for number, line in enumerate(lines[: count - MEASURED_CYCLES], 1):
        cost = cpu_seconds(partial(cycle, small, [line], is_measured=False))
        if number % 50 == 0:
            print(f"cycle {number}, without checks: {cost * 1000:.0f} ms", flush=True)

    all_but_one = loaded_at_once(root / "all-but-one", lines[: count - 1])
    whole = loaded_at_once(root / "whole", lines[:count])
    small_page, whole_page = page_of(small), page_of(whole)
    cycles, pages, base_cycles, base_pages = [], [], [], []
    for number in range(count - MEASURED_CYCLES, count):
        cycles.append(cpu_seconds(partial(cycle, small, [lines[number]])))
        pages.append(cpu_seconds(small_page))
        if number % CYCLES_A_BASELINE == 0:
            copy = shutil.copytree(all_but_one, root / f"copy-{number}")
            base_cycles.append(cpu_seconds(partial(cycle, copy, [lines[count - 1]])))
            base_pages.append(cpu_seconds(whole_page))
    report("a cycle", cycles, base_cycles)
    report("/turns", pages, base_pages)
    report_files(small)

    # The first round makes Dagster's databases.
    _, *rounds = ([command_seconds(f, line) for f in (small, whole)] for line in lines[count:])
    report("quality run", *zip(*rounds, strict=True))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), int(sys.argv[1]) if sys.argv[1:] else 1_000)
