"""The built-in judge's CPU for a turn, beside that of another commit.

Usage: python benchmarks/judge_cpu.py COMMIT

Both judge the same turns, in which no text comes twice, taking turns in one run.
"""

import subprocess
import sys
import tarfile
import tempfile
import time
from importlib import import_module
from pathlib import Path

from common import distinct_turns

REPOSITORY = Path(__file__).resolve().parents[1]
TURNS, ROUNDS = 2000, 5


def microseconds_a_turn(root: str) -> float:
    sys.path.insert(0, root)
    records = import_module("quality_pipeline.records")
    home = "judge" if Path(root, "quality_pipeline/judge").is_dir() else "scoring.backends"
    judge = import_module(f"quality_pipeline.{home}.builtin").BuiltinJudge()
    exchanges = [
        records.Exchange(
            t["question"], t["answer"], [records.Context(c["text"]) for c in t["contexts"]]
        )
        for t in distinct_turns(2 * TURNS)
    ]
    for part in (exchanges[:TURNS], exchanges[TURNS:]):  # the first half fills the cache of words
        started = time.process_time()
        for exchange in part:
            judge.judge(exchange)
    return (time.process_time() - started) / TURNS * 1e6


def main(commit: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        archive = Path(folder, "old.tar")
        subprocess.run(["git", "archive", "-o", archive, commit], cwd=REPOSITORY, check=True)
        with tarfile.open(archive) as files:
            files.extractall(folder, filter="data")
        rounds = [
            [
                float(subprocess.check_output([sys.executable, __file__, "--in", root]))
                for root in (folder, REPOSITORY)
            ]
            for _ in range(ROUNDS)
        ]
    old, new = map(min, zip(*rounds, strict=True))
    print(f"{new:.0f} microseconds a turn, against {old:.0f} at {commit}: {new / old:.2f} times")


if __name__ == "__main__":
    if len(sys.argv) == 3:
        print(microseconds_a_turn(sys.argv[2]))
    elif len(sys.argv) == 2:
        main(sys.argv[1])
    else:
        sys.exit(__doc__)
