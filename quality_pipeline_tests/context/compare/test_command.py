import csv
import json
import subprocess
import sys
from pathlib import Path

import pytest

from quality_pipeline_tests.support import REPOSITORY, shared

GOLDEN = Path(__file__).with_name("synthetic.golden.jsonl")
COMPARE = ("context", "compare", "--max-latency-ms", 60_000)  # tests share a busy machine


@pytest.fixture
def _one_replay(monkeypatch):
    monkeypatch.setattr("quality_pipeline.context.compare.replay.HASH_SEEDS", (1,))


def test_the_bytes_are_locked_and_timing_goes_to_standard_error(bench):
    printed = bench.quality(*COMPARE, "--timing")
    assert (printed.status, printed.out.encode()) == (0, GOLDEN.read_bytes())
    times = [*map(json.loads, printed.err.splitlines())]
    assert [(row["side"], row["timed_samples"]) for row in times] == [
        ("baseline", 12),
        ("candidate", 12),
    ]


@pytest.mark.usefixtures("_one_replay")
def test_a_worse_candidate_exits_with_1(bench):
    swapped = ("--baseline", "task-weighted", "--candidate", "static-ranking")
    printed = bench.quality(*COMPARE, *swapped, "--format", "csv")
    (row,) = csv.DictReader(printed.out.splitlines())
    assert (printed.status, row["passed"], row["change_score"]) == (1, "false", "-0.259911")
    assert "Failed atomicity: atomic_group_validity goes from 1.0 to 0.4" in printed.err


@pytest.mark.usefixtures("_one_replay")
def test_a_users_strategy_prints_to_standard_error(bench):
    (bench.directory / "mine.py").write_text(
        "from quality_pipeline.context.compare.strategies import task_weighted\n"
        "async def plan(task):\n    print('thinking')\n    return task_weighted(task)\n"
    )
    printed = bench.quality(*COMPARE, "--candidate", "mine.py:plan", "--format", "table")
    assert printed.status == 0
    assert "+0.259911" in printed.out
    assert "Gate passed" in printed.out
    assert "thinking" in printed.err
    assert "thinking" not in printed.out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--baseline", "best"), "'best' is no strategy"),
        (("--baseline", "gone.py:plan"), "there is no file"),
        (("--max-latency-ms", "nan"), "--max-latency-ms must be"),
        (("--timeout-seconds", "0"), "--timeout-seconds must be"),
        (("gone.yaml",), "gone.yaml cannot be read"),
    ],
)
def test_bad_usage(bench, arguments, message):
    printed = bench.quality(*COMPARE, *arguments)
    assert (printed.status, printed.out) == (2, "")
    assert message in printed.err


@pytest.mark.usefixtures("_one_replay")
@pytest.mark.slow
def test_mtrag(bench):
    shared("data/ranking/mtrag_un")
    script = REPOSITORY / "examples/context/build_mtrag_corpus.py"
    with (bench.directory / "mtrag.json").open("w") as file:
        subprocess.run([sys.executable, script], stdout=file, check=True)
    (row,) = bench.quality(*COMPARE, "mtrag.json").rows
    assert (row["passed"], row["corpus"]["tasks"]) == (True, 188)
    assert (row["baseline"]["score"], row["candidate"]["score"]) == (0.746354, 0.749073)
    own = bench.quality(*COMPARE, "mtrag.json", "--candidate", f"{script.parent}/near_best.py:plan")
    assert [name for name, ok in own.rows[0]["gate"].items() if not ok] == ["recall"]
