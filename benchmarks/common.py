"""What the benchmarks share: distinct turns, and the cost of a child process."""

import json
import os
import random
import shutil
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import psutil
from xopen import xopen

REPOSITORY = Path(__file__).resolve().parents[1]
SHARED = REPOSITORY.parent / "shared"


class Cost(NamedTuple):
    cpu_seconds: float
    wall_seconds: float
    peak_megabytes: float  # of the process and its children together


def distinct_turns(count: int) -> Iterator[dict[str, Any]]:
    """RAGTruth QA turns, with a new number in every text so that no cache answers for it."""
    (path,) = (SHARED / "data/labelled").glob("ragtruth_qa*")
    with xopen(path, "rb", threads=0) as lines:
        originals = [json.loads(line) for line in lines]
    draw = random.Random(0)
    for number in range(count):
        turn = originals[number % len(originals)]
        mark = f"Case {draw.randrange(10**9)}: "
        contexts = [{"text": c} if isinstance(c, str) else c for c in turn["contexts"]]
        yield turn | {
            "id": f"turn-{number}",
            "question": mark + turn["question"],
            "answer": mark + turn["answer"],
            "contexts": [context | {"text": mark + context["text"]} for context in contexts],
        }


def write_lines(path: Path, records: Iterable[object]) -> Path:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(record) + "\n" for record in records)
    return path


def uv() -> Path:
    return Path(shutil.which("uv") or REPOSITORY / ".tools/bin/uv")


def cost_of_quality(*arguments: object, python: Path = Path(sys.executable)) -> Cost:
    started = time.perf_counter()
    # -P, or another installation's Python would take the package from the current folder.
    command = [str(python), "-Pm", "quality_pipeline", *map(str, arguments)]
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    process, peak = psutil.Process(child.pid), 0
    while not (ended := os.wait4(child.pid, os.WNOHANG))[0]:
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
        time.sleep(0.05)
    _, status, usage = ended
    if status:
        sys.exit(f"{' '.join(command)} failed")
    return Cost(
        usage.ru_utime + usage.ru_stime,
        time.perf_counter() - started,
        max(peak / 2**20, usage.ru_maxrss / 1024),
    )
