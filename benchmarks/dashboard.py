"""A page's time at 200,000 turns over its time at 20,000, on the same 14 days.

Usage: python benchmarks/dashboard.py FOLDER [TURNS]

The two projects are built in the folder, and reused on later runs. The server keeps what it has
read of each day, so a page is timed in three states: between runs, as the first request after a run
has changed the newest day, and as the first after the server's start.
"""

import random
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from functools import cache, partial
from pathlib import Path
from typing import Any

from common import cost_of_quality, distinct_turns, write_lines
from fastapi.testclient import TestClient

from quality_pipeline.warehouse.project import LOCAL_STATE, LOCAL_WAREHOUSE
from quality_pipeline.web.app import create_app

DAYS = 14
ROUNDS = 15
FIRST_ROUNDS = 3
TARGET = 2
ORDERS = ("risk", "time", "latency", "faithfulness")
COMMON_WORDS = ("the", "passage", "how to", "water")
FIRST_DAY = datetime(2026, 3, 1, tzinfo=UTC)
# Each page's URL, from the number of a stored turn.
PAGES: dict[str, Callable[[int], str]] = {
    "overview": lambda _: "/",
    "a turn": lambda number: f"/turns/turn-{number}",
    "list of turns": lambda number: f"/turns?order={ORDERS[number % 4]}&page={1 + number % 3}",
    "search for an id": lambda number: f"/turns?q=turn-{number}",
    "search for a common word": lambda number: f"/turns?q={COMMON_WORDS[number % 4]}",
    "search for an absent word": lambda number: f"/turns?q=absent{number}",
    "inbox": lambda number: f"/inbox?page={1 + number % 3}",
}


def traffic(count: int) -> Iterator[dict[str, Any]]:
    draw = random.Random(0)
    for number, turn in enumerate(distinct_turns(count)):
        yield turn | {
            "time": (FIRST_DAY + timedelta(DAYS * number / count)).isoformat(),
            "app": draw.choice(("shop", "support")),
            "prompt_version": "v1" if number < count // 2 else "v2",
            "latency_ms": draw.lognormvariate(7, 0.5),
        }


def build(folder: Path, count: int) -> Path:
    project = folder / str(count)
    if not (built := project / "built").exists():
        project.mkdir(parents=True, exist_ok=True)
        log = write_lines(project / "turns.jsonl", traffic(count))
        cost_of_quality("run", log, "--project", project)
        log.unlink()
        built.touch()
    return project


def timed(client: TestClient, url: str) -> tuple[float, float]:
    """Seconds on the clock, and of CPU."""
    wall, cpu = time.perf_counter(), time.process_time()
    client.get(url).raise_for_status()
    return time.perf_counter() - wall, time.process_time() - cpu


@cache
def server(project: Path) -> TestClient:
    return TestClient(create_app(project), "http://127.0.0.1")


def after_a_run(project: Path) -> TestClient:
    """It adds a turn to the newest day, which the server then has to read again."""
    last = FIRST_DAY + timedelta(DAYS - 1, hours=12)
    turn = next(traffic(1)) | {"id": f"late-{time.time_ns()}", "time": last.isoformat()}
    log = write_lines(project / "late.jsonl", [turn])
    cost_of_quality("run", log, "--project", project)
    log.unlink()
    return server(project)


def after_a_start(scratch: str, project: Path) -> TestClient:
    """The same data under another path, of which the server has kept nothing."""
    twin = Path(tempfile.mkdtemp(dir=scratch)) / ".quality"
    twin.mkdir()
    for name in (LOCAL_STATE, LOCAL_WAREHOUSE):
        (twin / name).symlink_to(project.resolve() / ".quality" / name)
    (client := server(twin.parent)).get("/no-such-page")  # makes it set up its routes
    return client


def compare(
    state: str,
    projects: dict[int, Path],
    prepare: Callable[[Path], TestClient],
    rounds: int,
    target: int | None = TARGET,
) -> None:
    draw = random.Random(0)
    for name, url in PAGES.items():
        costs: dict[int, list[tuple[float, float]]] = {count: [] for count in projects}
        for project in projects.values():
            server(project).get(url(0)).raise_for_status()  # warms up
        # The sizes take turns, so that other work slows both alike.
        for _ in range(rounds):
            number = draw.randrange(min(projects))
            for count, project in projects.items():
                costs[count].append(timed(prepare(project), url(number)))
        for clock, kind in enumerate(("wall", "CPU")):
            few, many = (statistics.median(c[clock] for c in of) for of in costs.values())
            print(
                f"{state}, {name}, {kind}: {few * 1000:.0f} ms, then {many * 1000:.0f} ms; "
                f"ratio: {many / few:.2f}" + (f" (target: {target})" if target else ""),
                flush=True,
            )


def main(folder: Path, large: int) -> None:
    projects = {count: build(folder, count) for count in (large // 10, large)}
    compare("between runs", projects, server, ROUNDS)
    compare("first after a run", projects, after_a_run, FIRST_ROUNDS)
    with tempfile.TemporaryDirectory() as scratch:
        compare(
            "first after a start", projects, partial(after_a_start, scratch), FIRST_ROUNDS, None
        )


if __name__ == "__main__":
    if not sys.argv[1:]:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 200_000)
