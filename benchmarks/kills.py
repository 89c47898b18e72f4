"""Kills `quality run` at seeded moments, runs it again, and compares with an undisturbed run."""

import argparse
import json
import multiprocessing
import os
import random
import shutil
import signal
import sqlite3
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from functools import cache, partial
from itertools import cycle, islice, pairwise, product
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Any, NamedTuple

sys.path.append(str(Path(__file__).resolve().parents[1]))  # the tests have the loopback judge

import dagster as dg

from quality_pipeline.cli.main import main as quality
from quality_pipeline.defs import assets
from quality_pipeline.hosting import launcher, runner
from quality_pipeline.hosting.instance import open_instance
from quality_pipeline.ingest import batches
from quality_pipeline.pipeline import STAGES
from quality_pipeline.warehouse import delta
from quality_pipeline.warehouse.project import Project
from quality_pipeline.warehouse.query import VIEWS, Queries
from quality_pipeline.warehouse.stages import Stage
from quality_pipeline_tests.context.manifests import WORKED
from quality_pipeline_tests.judge_server import JudgeServer
from quality_pipeline_tests.workbench import GROUNDED, INVENTED, turn

JUDGES = ["llm", "builtin"]
CONCURRENCY = 4
BATCH_ROWS = 30  # so that a stage makes several commits
SET_UP, BETWEEN = "set-up", "between steps"
PARTS = [SET_UP, "raw_events", *(stage.output.name for stage in STAGES), "watch", BETWEEN]

# These log the work that was done, so a repeat rightly adds to them.
_LOGS = {"body_access", "ingests", "judge_spend"}
_CLOCKS = {"judged_at", "scored_at", "ingested_at", "read_at", "opened_at", "resolved_at"}
_STAMPED_ON_WRITING = {"rejected_records", "judge_replies", "drift_checks"}
_FILLED = ("claim_verdicts", "context_quality", "warnings", "incidents", "rejected_records")
_RULES = "[rules.feed_silent]\nenabled = false\n[rules.judge_drift]\nenabled = true\nturns = 8\n"

_FORKS = multiprocessing.get_context("forkserver")  # imports are most of a small run's cost
_LOADED_LATE = [
    "alembic.command",
    "dagster._daemon",
    "dagster._core.scheduler",
    "httpcore2",
    "openai",
]
_FORKS.set_forkserver_preload([*(name for name in sys.modules if "__m" not in name), *_LOADED_LATE])


class Outcome(NamedTuple):
    timeline: list[tuple[str, float]]  # each part of the run, and its seconds
    tables: dict[str, list[str]]
    calls: int


class Scenario:
    """A project's first run, or a later one that brings late rows and revisions."""

    def __init__(self, folder: Path, server: JudgeServer, judge: str, *, is_later: bool) -> None:
        self.name = f"{judge}, {'later' if is_later else 'first'} run"
        self._folder, self._server = folder / self.name, server
        self._state, self._before = self._folder / ".quality", self._folder / "before"
        (self._folder / "incoming").mkdir(parents=True)
        llm = server.settings(f"concurrency = {CONCURRENCY}") if judge == "llm" else ""
        (self._folder / "quality.toml").write_text(llm + _RULES)
        self._drop("a.jsonl", range(56), invented_from=32)
        if is_later:
            self._run()
            self._state.rename(self._before)
            self._drop("b.jsonl", range(16, 64), invented_from=20)
        self._reset()
        self.undisturbed = self._finish()

    def kill_and_rerun(self, part: str, draw: random.Random) -> tuple[str, int, list[str]]:
        """The part that was hit, the calls that were paid again, and what went wrong."""
        timeline = self.undisturbed.timeline
        weights = [seconds * (name == part) for name, seconds in timeline]
        killed = None
        while killed is None:  # a run may end before its moment
            (step,) = draw.choices(range(len(timeline)), weights)
            self._reset()
            killed = self._run(kill_at=(step, draw.uniform(0, timeline[step][1])))
        hit, in_flight = killed[-1][0], self._unsaved_calls()
        rerun, wanted = self._finish(), self.undisturbed
        wrong = [f"{v} differs" for v in wanted.tables if rerun.tables[v] != wanted.tables[v]]
        if (repeats := rerun.calls - wanted.calls) != in_flight or in_flight > CONCURRENCY:
            wrong.append(f"{repeats} calls were paid again, and {in_flight} were unsaved")
        with open_instance(Project(self._folder)) as instance:
            if instance.get_runs(dg.RunsFilter(statuses=[dg.DagsterRunStatus.STARTED])):
                wrong.append("a run is still started")
        return hit, repeats, wrong

    def _drop(self, name: str, numbers: range, invented_from: int) -> None:
        records = [
            turn(f"t{n}", INVENTED if n >= invented_from else GROUNDED, f"2026-03-0{n // 32 + 1}")
            | {"question": f"When does shop {n} open?", "context_manifest": WORKED}
            for n in numbers
        ]
        lines = [*map(json.dumps, records), json.dumps(records[0])]
        lines[20:20], lines[40:40] = ['{"answer": "cut sh'], ["[not a record"]
        (self._folder / "incoming" / name).write_text("\n".join(lines) + "\n")

    def _reset(self) -> None:
        shutil.rmtree(self._state, ignore_errors=True)
        if self._before.exists():
            shutil.copytree(self._before, self._state)
        self._server.seen.clear()
        self._saved_before = self._saved()

    def _finish(self) -> Outcome:
        timeline = self._run() or []
        return Outcome(timeline, _tables(self._folder), len(self._server.seen))

    def _saved(self) -> int:
        """Read from a copy, so that the rerun meets the files as the kill left them."""
        with tempfile.TemporaryDirectory() as copy:
            for path in self._state.glob("state.db*"):
                shutil.copy(path, copy)
            with closing(sqlite3.connect(f"{copy}/state.db")) as state:
                has_table = state.execute("pragma table_info(judge_replies)").fetchall()
                return len(
                    state.execute("select 1 from judge_replies").fetchall() if has_table else []
                )

    def _unsaved_calls(self) -> int:
        time.sleep(0.2)  # the server may not have read the last requests yet
        return len(self._server.seen) - (self._saved() - self._saved_before)

    def _run(self, kill_at: tuple[int, float] | None = None) -> list[tuple[str, float]] | None:
        """The timeline, or None if the run ended before it could be killed."""
        ours, theirs = _FORKS.Pipe(duplex=False)
        child = _FORKS.Process(target=_announced_run, args=(self._folder, theirs))
        child.start()
        theirs.close()
        starts = []
        for step, start in enumerate(_received(ours)):
            starts.append(start)
            if kill_at and step == kill_at[0] and not wait([child.sentinel], kill_at[1]):
                child.kill()
        child.join()
        if child.exitcode not in (0, -signal.SIGKILL if kill_at else 0):
            sys.exit(f"{self.name}: a run failed:\n{(self._folder / 'log').read_text()}")
        spans = pairwise([*starts, ("", time.monotonic())])
        timeline = [(name, end - start) for (name, start), (_, end) in spans]
        return None if kill_at and child.exitcode == 0 else timeline


def _announced_run(folder: Path, parent: Connection) -> None:
    """`quality run`, telling the parent which part it is in."""

    def announcing(function: Callable[..., Any], part: str | None = None) -> Callable[..., Any]:
        def call(first: Any, *rest: Any, **named: Any) -> Any:
            parent.send((part or first.output.name, time.monotonic()))
            result = function(first, *rest, **named)
            parent.send((BETWEEN, time.monotonic()))
            return result

        return call

    for owner, name, part in (
        (launcher, "open_instance", SET_UP),
        (assets, "take_in", "raw_events"),
        (Stage, "advance", None),
        (runner, "watch", "watch"),
    ):
        setattr(owner, name, announcing(getattr(owner, name), part))
    delta.BATCH_ROWS = batches.BATCH_ROWS = BATCH_ROWS  # type: ignore[attr-defined]
    os.dup2(os.open(folder / "log", os.O_WRONLY | os.O_CREAT | os.O_TRUNC), 2)
    sys.argv = ["quality", "run", "--project", str(folder)]
    quality()


def _received(pipe: Connection) -> Iterator[tuple[str, float]]:
    with pipe, suppress(EOFError):
        while True:
            yield pipe.recv()


def _tables(folder: Path) -> dict[str, list[str]]:
    views = [view for view in VIEWS if view not in _LOGS]
    query = " union all ".join(f"select '{v}' as view, to_json(r) as row from {v} r" for v in views)
    tables: dict[str, list[str]] = {view: [] for view in views}
    with Queries(Project(folder)) as queries, queries.read_only(query) as (_, rows):
        for view, row in map(dict.values, rows):
            clocks = _CLOCKS | ({"time"} if view in _STAMPED_ON_WRITING else set())
            tables[view].append(_rounded({k: v for k, v in row.items() if k not in clocks}))
    if empty := [view for view in _FILLED if not tables[view]]:
        sys.exit(f"there is nothing to compare in {', '.join(empty)}")
    return {view: sorted(rows) for view, rows in tables.items()}


def _rounded(row: object) -> str:
    """Sums of floats depend on the order of their terms."""
    return str(json.loads(json.dumps(row, default=str), parse_float=lambda x: round(float(x), 9)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--judges", nargs="+", choices=JUDGES, default=JUDGES)
    options = parser.parse_args()
    os.environ.pop("DAGSTER_HOME", None)
    os.environ.pop("OPENAI_API_KEY", None)
    hits, repeats, failed = Counter[tuple[str, str]](), Counter[str](), 0
    with tempfile.TemporaryDirectory() as folder, JudgeServer() as server:
        server.script = lambda seen: time.sleep(0.02)
        scenario = cache(partial(Scenario, Path(folder), server))
        plan = cycle(product((False, True), options.judges, options.parts))
        for number, (is_later, judge, part) in enumerate(islice(plan, options.kills), 1):
            chosen = scenario(judge, is_later=is_later and part != SET_UP)
            draw = random.Random(f"{options.seed} {number}")
            hit, paid_again, wrong = chosen.kill_and_rerun(part, draw)
            print(f"{number}: {chosen.name}, {hit}: {'; '.join(wrong) or 'equal'}", file=sys.stderr)
            hits[hit, judge] += 1
            repeats[hit] += paid_again
            failed += bool(wrong)
        rows = {view: len(rows) for view, rows in chosen.undisturbed.tables.items() if rows}
    print(f"| Killed in | {' | '.join(options.judges)} | Calls paid again |")
    for part in PARTS:
        counts = " | ".join(str(hits[part, judge]) for judge in options.judges)
        print(f"| {part} | {counts} | {repeats[part]} |")
    print(f"Rows compared in the last round: {rows}")
    print(f"{options.kills - failed} of {options.kills} reruns equal the undisturbed run.")
    sys.exit(bool(failed))


if __name__ == "__main__":
    main()
