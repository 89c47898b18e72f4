"""What everyday work costs, against the first release: small runs, small commands and `serve`.

It installs that commit and the checkout in SCRATCH, and gives both the same input in turn, with
default settings. CPU time counts every process of a command. A figure is the median of
the rounds. The dashboard's pages are measured by dashboard.py.
"""

import argparse
import json
import os
import random
import shutil
import socket
import sqlite3
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import mean, median
from typing import Any, NamedTuple
from urllib.request import Request, urlopen

import psutil
from common import REPOSITORY, Cost, cost_of_quality, distinct_turns, uv, write_lines

RELEASE = "2b063c4"
IDLE_SECONDS = 300  # one turn of the rules' timer
WARM_UP_SECONDS = 45

Figures = dict[str, float]

# The most that today's figure may be, as a share of the release's.
TARGETS = {
    "A posted event: seconds until its score shows": 1 / 4,
    "A posted event: CPU": 1 / 5,
    "Idle serve: CPU a minute": 1 / 2,
    "run with nothing new: CPU": 1 / 3,
    "run on one turn: CPU": 0.6,
    "status: CPU": 0.7,
    "sql: CPU": 0.7,
    "explain: CPU": 0.7,
    "20 turns on 20 scattered days: CPU": 1 / 4,
    "A year in one file: CPU": 0.4,
    "A year in one file: peak MB": 1 / 2,
}
TURNS = [*distinct_turns(200)]


class Side(NamedTuple):
    python: Path
    folder: Path

    def quality(self, project: Path, *arguments: object) -> Cost:
        return cost_of_quality(*arguments, "--project", project, python=self.python)

    def project(self, turns: list[dict[str, Any]]) -> tuple[Path, Cost]:
        """A new project, and what its first run on these turns costs."""
        shutil.rmtree(project := self.folder / "project", ignore_errors=True)
        self.quality(project, "init")
        write_lines(project / "incoming/first.jsonl", turns)
        return project, self.quality(project, "run")


def release_source(scratch: Path) -> Path:
    source = scratch / RELEASE
    if not source.exists():
        subprocess.run(["git", "clone", "-q", REPOSITORY, source], check=True)
    subprocess.run(["git", "checkout", "-q", RELEASE], cwd=source, check=True)
    return source


def installed(source: Path, folder: Path) -> Side:
    """As a user has it: from its lock file, with no extras and no development tools."""
    options = ["--frozen", "--no-dev", "--no-editable", "--reinstall-package", "quality-pipeline"]
    environment = os.environ | {"UV_PROJECT_ENVIRONMENT": str(folder / "environment")}
    command = [uv(), "sync", "-q", *options, "--compile-bytecode", "-p", sys.executable]
    subprocess.run(command, cwd=source, env=environment, check=True)
    return Side(folder / "environment/bin/python", folder)


def at(turn: dict[str, Any], days_ago: int = 0) -> dict[str, Any]:
    return turn | {"time": (datetime.now(UTC) - timedelta(days_ago)).isoformat()}


def small_commands(side: Side) -> Figures:
    """In a project of 50 turns over five days."""
    project, _ = side.project([at(turn, n % 5) for n, turn in enumerate(TURNS[:50])])
    write_lines(project / "incoming/one.jsonl", [at(TURNS[50])])
    commands = {
        "run on one turn": ["run"],
        "run with nothing new": ["run"],
        "status": ["status"],
        "sql": ["sql", "select count(*), avg(faithfulness) from judged_scores"],
        "explain": ["explain", TURNS[50]["id"]],
    }
    return {
        f"{name}: CPU": side.quality(project, *arguments).cpu_seconds
        for name, arguments in commands.items()
    }


def scattered_days(side: Side) -> Figures:
    """Ten days apart."""
    _, cost = side.project([at(turn, 10 * n) for n, turn in enumerate(TURNS[:20])])
    return {"20 turns on 20 scattered days: CPU": cost.cpu_seconds}


def year(side: Side) -> Figures:
    """Ten short turns a day, which is 2.4 MB."""
    short = (
        turn | {"answer": turn["answer"][:150], "contexts": [turn["contexts"][0]["text"][:340]]}
        for turn in distinct_turns(3650)
    )
    kept = ({key: turn[key] for key in ("id", "question", "answer", "contexts")} for turn in short)
    _, cost = side.project([at(turn, n % 365) for n, turn in enumerate(kept)])
    return {
        "A year in one file: CPU": cost.cpu_seconds,
        "A year in one file: peak MB": cost.peak_megabytes,
    }


def serve(side: Side, posts: int = 5) -> Figures:
    """Posts come at seeded moments, after one that warms the server. A figure is their mean."""
    project, _ = side.project([at(turn, n % 5) for n, turn in enumerate(TURNS[:50])])
    draw, waits, costs = random.Random(0), [], []
    with serving(side, project) as (server, url):
        time.sleep(WARM_UP_SECONDS)
        for turn in TURNS[50 : 51 + posts]:
            time.sleep(draw.uniform(2, 12))
            used = cpu_of(server)
            waits.append(post_and_see(project, url, at(turn)))
            wait_for(lambda: is_settled(project))
            costs.append(cpu_of(server) - used)
        time.sleep(15)
        used = cpu_of(server)
        time.sleep(IDLE_SECONDS)
        idle = (cpu_of(server) - used) * 60 / IDLE_SECONDS
    return {
        "A posted event: seconds until its score shows": mean(waits[1:]),
        "A posted event: CPU": mean(costs[1:]),
        "Idle serve: CPU a minute": idle,
    }


@contextmanager
def serving(side: Side, project: Path) -> Iterator[tuple[psutil.Process, str]]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [side.python, "-Pm", "quality_pipeline", "serve", "--port", str(port)]
    with subprocess.Popen(command, cwd=project, stderr=subprocess.DEVNULL) as server:
        try:
            url = f"http://127.0.0.1:{port}"
            wait_for(lambda: page(f"{url}/healthz"))
            yield psutil.Process(server.pid), url
        finally:
            server.terminate()


def post_and_see(project: Path, url: str, turn: dict[str, Any]) -> float:
    """The page is asked for only after a commit of scores, so that looking adds little CPU."""
    log = project / ".quality/warehouse/judged_scores/_delta_log"
    seen, started = {*log.glob("*.json")}, time.perf_counter()
    headers = {"Content-Type": "application/json"}
    urlopen(Request(f"{url}/api/events", json.dumps(turn).encode(), headers)).close()

    def has_score() -> bool:
        commits = {*log.glob("*.json")} - seen
        seen.update(commits)
        return bool(commits) and "judged by" in page(f"{url}/turns/{turn['id']}")

    wait_for(has_score)
    return time.perf_counter() - started


def is_settled(project: Path) -> bool:
    with closing(sqlite3.connect(project / ".quality/dagster/history/runs.db")) as runs:
        return not runs.execute("select 1 from runs where status != 'SUCCESS'").fetchone()


def page(url: str) -> str:
    with suppress(OSError), urlopen(url) as reply:
        return reply.read().decode()
    return ""


def cpu_of(server: psutil.Process) -> float:
    """Of the whole family, with the processes that have ended."""
    total = 0.0
    for member in (server, *server.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            total += sum(member.cpu_times()[:4])
    return total


def wait_for(is_done: Callable[[], object], seconds: float = 600) -> None:
    deadline = time.monotonic() + seconds
    while not is_done():
        if time.monotonic() > deadline:
            sys.exit("The server did not get there in time.")
        time.sleep(0.05)


CASES = {  # each with its number of rounds
    "commands": (small_commands, 5),
    "scattered": (scattered_days, 3),
    "year": (year, 3),
    "serve": (serve, 1),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scratch", type=Path)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=[*CASES])
    parser.add_argument("--rounds", type=int, help="for each case, in place of its own number")
    options = parser.parse_args()
    scratch = options.scratch.resolve()
    scratch.mkdir(parents=True, exist_ok=True)
    os.environ.pop("PYTHONPATH", None)
    sides = [
        installed(release_source(scratch), scratch / "release"),
        installed(REPOSITORY, scratch / "today"),
    ]
    print(f"| | {RELEASE} | Today | Share | Target |\n| --- | --- | --- | --- | --- |")
    for measure, rounds in map(CASES.get, options.cases):
        found = defaultdict(lambda: ([], []))
        for _ in range(options.rounds or rounds):
            for number, side in enumerate(sides):
                for name, figure in measure(side).items():
                    found[name][number].append(figure)
        for name, figures in found.items():
            then, now = map(median, figures)
            missed = "" if now / then <= TARGETS[name] else ", missed"
            shares = f"{now / then:.0%}{missed} | {TARGETS[name]:.0%}"
            print(f"| {name} | {then:,.2f} | {now:,.2f} | {shares} |", flush=True)


if __name__ == "__main__":
    main()
