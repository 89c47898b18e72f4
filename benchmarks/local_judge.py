"""The local judge's claims for each CPU second, beside sentence-transformers' CrossEncoder.

Usage: python benchmarks/local_judge.py PYTHON [TURNS]

PYTHON is the interpreter of another environment, which has sentence-transformers. It reads the same
model with its default settings, on the same premises, and takes turns with ours in one run.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROUNDS = 2
WARM_UP = 8


def reference_seconds(model: str, pairs: list[list[str]]) -> float:
    from sentence_transformers import CrossEncoder

    encoder = CrossEncoder(model, device="cpu")
    encoder.predict(pairs[:WARM_UP])
    started = time.process_time()
    encoder.predict(pairs)
    return time.process_time() - started


def main(python: str, count: int) -> None:
    from judge_traffic import CHAT, SHARED, read_records

    from quality_pipeline.config import JudgeSettings, Settings
    from quality_pipeline.progress import EchoingProgress
    from quality_pipeline.records import Context, Exchange
    from quality_pipeline.scoring.backends.builtin import BuiltinJudge
    from quality_pipeline.scoring.backends.judges import Case
    from quality_pipeline.scoring.backends.local.judge import LocalJudge
    from quality_pipeline.scoring.backends.local.premises import chosen_premise, pairs_of
    from quality_pipeline.warehouse.project import Project

    settings = JudgeSettings(provider="local")
    judge = LocalJudge(Project(Path(), Settings(judge=settings)), EchoingProgress())
    records = [
        record
        for name in (CHAT, "data/labelled/ragtruth_qa.jsonl.zst")
        for record in [r for r in read_records(SHARED / name) if r["contexts"]][::2][: count // 2]
    ]
    cases = [
        Case(
            "",
            Exchange(
                r["question"],
                r["answer"],
                [Context(c if isinstance(c, str) else c["text"]) for c in r["contexts"]],
            ),
        )
        for r in records
    ]
    readings = [BuiltinJudge().read(case.exchange) for case in cases]
    asked = [*{pair: None for reading in readings for pair in pairs_of(reading) if pair}]
    every = [
        (chosen_premise(comparison, reading), claim)
        for reading in readings
        for claim, comparison in zip(reading.claims, reading.comparisons, strict=True)
    ]

    def theirs(pairs: list[tuple[str, str]]) -> float:
        with tempfile.NamedTemporaryFile("w", suffix=".json") as file:
            json.dump([settings.local_model, pairs], file)
            file.flush()
            command = [python, __file__, "--reference", file.name]
            return float(subprocess.check_output(command, stderr=subprocess.DEVNULL))

    def ours() -> float:
        started = time.process_time()
        judge.judge_all(cases)
        return time.process_time() - started

    judge.judge_all(cases[:WARM_UP])
    own, on_every, on_asked = map(
        min, zip(*[(ours(), theirs(every), theirs(asked)) for _ in range(ROUNDS)], strict=True)
    )
    print(f"{len(cases)} turns with {len(every)} claims, of which the model reads {len(asked)}")
    print(f"The whole local judge: {len(every) / own:.1f} claims a CPU second")
    print(f"CrossEncoder on every claim: {len(every) / on_every:.1f}; {on_every / own:.2f} times")
    print(f"CrossEncoder on only those: {len(every) / on_asked:.1f}; {on_asked / own:.2f} times")


if __name__ == "__main__":
    if sys.argv[1:2] == ["--reference"]:
        print(reference_seconds(*json.loads(Path(sys.argv[2]).read_bytes())))
    elif sys.argv[1:]:
        main(sys.argv[1], int(sys.argv[2]) if sys.argv[2:] else 100)
    else:
        sys.exit(__doc__)
