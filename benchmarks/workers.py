"""The speed-up of two Celery workers over one, on the set that deploy/cluster.py starts.

Usage: python benchmarks/workers.py [TURNS] [--local]

Each set gets a small run to warm its workers, then the timed one. All of it shares this machine,
so it needs two idle cores at least. Each worker is held to a core of its own, where the system
allows that. With --local, the local judge scores the turns.
"""

import os
import shlex
import subprocess
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path

import psutil
from common import distinct_turns, write_lines

from quality_pipeline.hosting.instance import open_instance
from quality_pipeline.warehouse.project import Project

DEPLOY = Path(__file__).resolve().parents[1] / "deploy"
WARM_UP_TURNS = 100
SPANS = ("whole run", "extraction and judging")


def hold_to_cores(data: Path) -> None:
    if not hasattr(os, "sched_setaffinity"):
        return
    for path, core in zip(
        sorted(data.glob("worker-*.pid")), sorted(os.sched_getaffinity(0)), strict=False
    ):
        worker = psutil.Process(int(path.read_text().split()[0]))
        for process in (worker, *worker.children(recursive=True)):
            for thread in process.threads():
                os.sched_setaffinity(thread.id, {core})


def seconds_to_run(log: Path, project: str) -> float:
    """Nothing watches it meanwhile, since that would take CPU from the workers."""
    started = time.perf_counter()
    command = [sys.executable, "-m", "quality_pipeline", "run", log, "--project", project]
    subprocess.run(command, check=True)
    return time.perf_counter() - started


def measure(workers: int, warm_up: Path, timed: Path, provider: str) -> tuple[float, float]:
    """The seconds of each of SPANS."""
    with tempfile.TemporaryDirectory() as project, tempfile.TemporaryDirectory() as data:
        settings = (DEPLOY / "quality.toml").read_text().replace("count = 2", f"count = {workers}")
        Path(project, "quality.toml").write_text(f'{settings}\n[judge]\nprovider = "{provider}"\n')
        script = [sys.executable, DEPLOY / "cluster.py", "--data", data]
        try:
            for line in subprocess.check_output(
                [*script, "start", project], text=True
            ).splitlines():
                os.environ.update([shlex.split(line)[1].split("=", 1)])
            hold_to_cores(Path(data))
            seconds_to_run(warm_up, project)
            whole = seconds_to_run(timed, project)
            with open_instance(Project(Path(project))) as instance:
                (run,) = instance.get_runs(limit=1)
                steps = instance.get_run_step_stats(run.run_id)
        finally:
            subprocess.run([*script, "stop", project], check=True)
    shared = [step for step in steps if step.step_key.startswith(("extracted_", "judged_"))]
    return whole, max(step.end_time for step in shared) - min(step.start_time for step in shared)


def main(count: int, provider: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        turns = distinct_turns(WARM_UP_TURNS + count)
        warm_up = write_lines(Path(folder, "warm-up.jsonl"), islice(turns, WARM_UP_TURNS))
        timed = write_lines(Path(folder, "timed.jsonl"), turns)
        one, two = (measure(workers, warm_up, timed, provider) for workers in (1, 2))
    for span, alone, shared in zip(SPANS, one, two, strict=True):
        print(
            f"{count:,} turns, {span}: {alone:.1f} s on one worker, {shared:.1f} s on two; "
            f"speed-up {alone / shared:.2f}"
        )


if __name__ == "__main__":
    numbers, is_local = [*map(int, filter(str.isdigit, sys.argv[1:]))], "--local" in sys.argv
    main(
        numbers[0] if numbers else 1000 if is_local else 100_000, "local" if is_local else "builtin"
    )
