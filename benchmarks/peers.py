"""The LLM judge beside tuned DeepEval and Ragas: the same turns, mock and concurrency.

Exits with 1 if a target is missed. A wrong score stops it.
"""

import argparse
import json
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from common import SHARED

BENCH = SHARED / "peer_bench"
CHILD = Path(__file__).resolve().with_name("peers_child.py")
REPOSITORY = CHILD.parents[1]
CONCURRENCY = 64
SCRIPTED_SCORES = {"faithfulness": "0.7500", "context_precision": "0.8333"}
MOST_PROMPT_CHARACTERS = 6_350
LEAST_SPEED_UP = 10
OURS, COMMAND, DEEPEVAL, RAGAS = "ours", "quality score", "DeepEval, tuned", "Ragas"


class Finished(NamedTuple):
    output: str
    wall_seconds: float
    cpu_seconds: float


class Run(NamedTuple):
    calls: float  # these four are for one turn
    prompt_characters: float
    schema_characters: float
    cpu_ms: float
    turns_a_second: float
    with_start_up: float  # turns a second over the whole process


def environment(scratch: Path, peer: str) -> Path:
    """The peer's Python. It is installed again only when its pins have changed."""
    folder, pins = scratch / peer, BENCH / f"requirements-{peer}.txt"
    installed = folder / pins.name
    if not installed.exists() or installed.read_bytes() != pins.read_bytes():
        uv = shutil.which("uv") or REPOSITORY / ".tools/bin/uv"
        run = partial(subprocess.run, check=True, cwd=scratch)
        run([uv, "venv", "-q", "--allow-existing", "-p", sys.executable, folder])
        run([uv, "pip", "install", "-q", "--compile-bytecode", "-p", folder, "-r", pins])
        installed.write_bytes(pins.read_bytes())
    return folder / "bin/python"


@contextmanager
def mock_port() -> Iterator[int]:
    with subprocess.Popen([sys.executable, "-B", CHILD, "mock"], stdout=subprocess.PIPE) as mock:
        try:
            yield int(mock.stdout.readline())
        finally:
            mock.terminate()


class Bench(NamedTuple):
    port: int
    turns: int
    script: str  # the mock's settings, as JSON

    def self_timed(self, folder: Path, *command: object) -> Run:
        """A runner that ends with the peer bench's RESULT line, which leaves imports out."""
        options = "-n", self.turns, "--concurrency", CONCURRENCY, "--mock", self.script
        done = self._execute(folder, *command, *options)
        result = json.loads(done.output.rpartition("\nRESULT ")[2].splitlines()[0])
        if result["crash"]:
            sys.exit(f"{result['argv']}: {result['crash']}")
        return self._checked(
            result["scores"], result["cpu_ms_per_turn"], result["turns_per_s"], done
        )

    def ours(self, folder: Path) -> Run:
        self._make_project(folder)
        return self.self_timed(folder, sys.executable, CHILD, "score", folder)

    def command(self, folder: Path) -> Run:
        self._make_project(folder)
        self._ask_mock("/config", self.script.encode())
        arguments = ("score", "turns.jsonl", "--format", "jsonl", "--project", folder)
        done = self._execute(folder, sys.executable, "-m", "quality_pipeline", *arguments)
        rows = [*map(json.loads, done.output.splitlines())]
        scores = {
            metric: Counter(f"{row[metric]:.4f}" for row in rows if row[metric] is not None)
            for metric in SCRIPTED_SCORES
        }
        cpu_ms = 1000 * done.cpu_seconds / self.turns
        return self._checked(scores, cpu_ms, self.turns / done.wall_seconds, done)

    def _make_project(self, folder: Path) -> None:
        turns = self._execute(folder, sys.executable, BENCH / "turns.py", self.turns)
        (folder / "turns.jsonl").write_text(turns.output)
        (folder / "quality.toml").write_text(
            f'[judge]\nprovider = "openai"\nmodel = "gpt-4o-mini"\nconcurrency = {CONCURRENCY}\n'
            f'base_url = "http://127.0.0.1:{self.port}/v1"\n'
        )

    def _execute(self, folder: Path, *command: object) -> Finished:
        variables = os.environ | {"MOCK_PORT": str(self.port), "OPENAI_API_KEY": "dummy"}
        words = [*map(str, command)]
        cpu, started = _children_cpu_seconds(), time.perf_counter()
        done = subprocess.run(words, cwd=folder, env=variables, capture_output=True, text=True)
        if done.returncode:
            sys.exit(f"{' '.join(words)} failed:\n{done.stderr}")
        return Finished(done.stdout, time.perf_counter() - started, _children_cpu_seconds() - cpu)

    def _checked(self, scores: dict[str, Any], cpu_ms: float, rate: float, done: Finished) -> Run:
        """Speed counts only if every turn got the scores that the mock scripted."""
        stats = self._ask_mock("/stats")
        for metric, scripted in SCRIPTED_SCORES.items():
            if scores[metric] != {scripted: self.turns} or "unknown" in stats["kinds"]:
                sys.exit(f"{metric} should be {scripted}: {scores[metric]}, {stats['kinds']}")
        totals = stats["chat"] + stats.get("embed", 0), stats["prompt_chars"], stats["schema_chars"]
        each = (total / self.turns for total in totals)
        return Run(*each, cpu_ms, rate, self.turns / done.wall_seconds)

    def _ask_mock(self, path: str, body: bytes | None = None) -> dict[str, Any]:
        with urllib.request.urlopen(f"http://127.0.0.1:{self.port}{path}", body) as reply:
            return json.load(reply)


def _children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(scratch: Path, turns: int, rounds: int, latency: float) -> dict[str, list[Run]]:
    deepeval = environment(scratch, "deepeval"), BENCH / "run_deepeval.py", "--tuned"
    ragas = environment(scratch, "ragas"), BENCH / "run_ragas.py"
    with mock_port() as port:
        bench = Bench(port, turns, json.dumps({"latency": latency}))
        runners = {
            OURS: bench.ours,
            COMMAND: bench.command,
            DEEPEVAL: lambda folder: bench.self_timed(folder, *deepeval),
            RAGAS: lambda folder: bench.self_timed(folder, *ragas),
        }
        runs: dict[str, list[Run]] = {name: [] for name in runners}
        for _ in range(rounds):  # in turn, so that a busy spell falls on all of them
            for name, runner in runners.items():
                # A new folder each time, or saved replies would answer for the mock.
                with tempfile.TemporaryDirectory(dir=scratch) as folder:
                    runs[name].append(run := runner(Path(folder)))
                load = os.getloadavg()[0]
                print(f"{name}: {run.turns_a_second:.1f} a second, load {load:.1f}", flush=True)
    return runs


def report(runs: dict[str, list[Run]]) -> bool:
    """Prints each one's fastest round, and says whether every target is met."""
    best = {name: max(rounds, key=lambda run: run.turns_a_second) for name, rounds in runs.items()}
    heads = ("calls", "prompt chars", "schema chars", "CPU ms", "turns/s", "with start-up")
    print("\n" + " " * 16 + "".join(f"{head:>15}" for head in heads))
    for name, run in best.items():
        print(f"{name:16}" + "".join(f"{figure:15,.1f}" for figure in run))
    ours, peer = best[OURS], best[DEEPEVAL]
    speed_up = ours.turns_a_second / peer.turns_a_second
    targets = {
        f"{ours.calls:g} call a turn (target: 1)": ours.calls == 1,
        f"{ours.prompt_characters:,.0f} prompt characters (target: {MOST_PROMPT_CHARACTERS:,})": (
            ours.prompt_characters <= MOST_PROMPT_CHARACTERS
        ),
        f"{speed_up:.1f} times DeepEval's turns a second (target: {LEAST_SPEED_UP})": (
            speed_up >= LEAST_SPEED_UP
        ),
    }
    print(f"\nevery turn of every run scored {SCRIPTED_SCORES}")
    for target, is_met in targets.items():
        print(f"{'met' if is_met else 'MISSED'}: {target}")
    whole = best[COMMAND].with_start_up / peer.with_start_up
    print(f"with start-up on both sides, `{COMMAND}` is {whole:.1f} times DeepEval")
    return all(targets.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scratch", type=Path, help="keeps the peers' environments between runs")
    parser.add_argument("--turns", type=int, default=1000)
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--latency", type=float, default=0.2, help="the mock's seconds a call")
    options = parser.parse_args()
    scratch = options.scratch.resolve()
    if scratch.is_relative_to(REPOSITORY):
        parser.error("the scratch folder must be outside the repository")
    if not 0 < options.turns <= 10_000 or options.rounds < 1:  # the mock reads four-digit ids
        parser.error("give 1 to 10,000 turns, and at least one round")
    scratch.mkdir(parents=True, exist_ok=True)
    sys.exit(not report(measure(scratch, options.turns, options.rounds, options.latency)))


if __name__ == "__main__":
    main()
