"""The CPU of ingesting and extracting each further 6 KB event, over that of `json.loads`.

Usage: python benchmarks/ingest.py [EVENTS]
"""

import json
import sys
import tempfile
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import psutil
from common import distinct_turns, write_lines

from quality_pipeline.extract.stage import EXTRACTION
from quality_pipeline.garbage import collect_seldom
from quality_pipeline.ingest.stage import ingest
from quality_pipeline.pipeline import days_behind
from quality_pipeline.progress import Progress
from quality_pipeline.warehouse.project import Project

EVENT_BYTES = 6_000
TARGET = 12


def events(count: int) -> Iterator[dict[str, Any]]:
    """OpenAI chat calls whose system prompt holds RAGTruth passages in <context> tags."""
    turns = distinct_turns(count * 10)
    for turn in islice(turns, count):
        passages = [context["text"] for context in turn["contexts"]]
        room = EVENT_BYTES - len(turn["answer"]) - 700
        while sum(map(len, passages)) < room:
            passages += [context["text"] for context in next(turns)["contexts"]]
        context = "\n\n".join(passages)[:room]
        messages = [
            {"role": "system", "content": f"Answer from these.\n<context>\n{context}\n</context>"},
            {"role": "user", "content": turn["question"]},
        ]
        reply = {"role": "assistant", "content": turn["answer"]}
        yield {
            "event_id": turn["id"],
            "time": turn["time"],
            "app": "shop",
            "url": "https://gateway.example/v1/chat/completions",
            "status": 200,
            "request": {"model": "gpt-4o-mini", "messages": messages},
            "response": {
                "object": "chat.completion",
                "model": "gpt-4o-mini-2024-07-18",
                "choices": [{"index": 0, "message": reply, "finish_reason": "stop"}],
                "usage": {"prompt_tokens": 1300, "completion_tokens": 150},
            },
        }


def cpu_seconds() -> float:
    """Of this process and of the workers, which do most of a large batch's extraction."""
    process = psutil.Process()
    own, workers = process.cpu_times(), [child.cpu_times() for child in process.children()]
    of_ended = own.children_user + own.children_system
    return time.process_time() + of_ended + sum(times.user + times.system for times in workers)


def measure(count: int) -> tuple[float, float, float]:
    """CPU seconds of `json.loads`, of ingest and of extraction."""
    with tempfile.TemporaryDirectory() as folder:
        path = write_lines(Path(folder, "events.jsonl"), events(count))
        project, progress, marks = Project(Path(folder)), Progress(), [cpu_seconds()]
        with path.open(encoding="utf-8") as lines:
            for line in lines:
                json.loads(line)
        marks.append(cpu_seconds())
        ingest(project, [path], progress)
        marks.append(cpu_seconds())
        EXTRACTION.advance(project, days_behind(project), progress)
        marks.append(cpu_seconds())
        assert progress.counts["extracted"] == count
    return marks[1] - marks[0], marks[2] - marks[1], marks[3] - marks[2]


def main(large: int) -> None:
    collect_seldom()  # as the command does
    small = large // 10
    measure(small)  # imports, caches and the workers' start
    parsing, storing, extracting = (
        (many - few) / (large - small) * 1e6
        for few, many in zip(measure(small), measure(large), strict=True)
    )
    print(f"json.loads {parsing:.1f} µs, ingest {storing:.0f} µs, extraction {extracting:.0f} µs")
    print(f"ratio: {(storing + extracting) / parsing:.1f} (target: {TARGET})")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100_000)
