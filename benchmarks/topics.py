"""How well topics match people's intents, how they last, and how a new subject is found.

The questions go through the product's own stages.
Usage: python benchmarks/topics.py [--seeds 3] [builtin] [local]
"""

import argparse
import json
import random
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date, timedelta
from pathlib import Path
from statistics import fmean
from typing import Any

from common import SHARED, write_lines
from sklearn.metrics import adjusted_mutual_info_score
from xopen import xopen

from quality_pipeline.extract.conversations.stage import JOINING
from quality_pipeline.extract.stage import EXTRACTION
from quality_pipeline.ingest.stage import ingest
from quality_pipeline.insights.topics.stage import GROUPING
from quality_pipeline.progress import Progress
from quality_pipeline.warehouse.catalogue import RAW_EVENTS
from quality_pipeline.warehouse.project import Project
from quality_pipeline.warehouse.query import Queries

Question = dict[str, Any]
FIRST_DAY = date(2026, 3, 2)
WEEK = 3000
NEW_INTENTS = 6


def questions(seed: int) -> list[Question]:
    with xopen(SHARED / "data/questions/banking77.jsonl.zst", "rb", threads=0) as lines:
        rows = [json.loads(line) | {"id": f"q{n}"} for n, line in enumerate(lines)]
    return random.Random(seed).sample(rows, len(rows))


@contextmanager
def new_project(provider: str) -> Iterator[Project]:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "quality.toml").write_text(f'[topics]\nprovider = "{provider}"\n')
        yield Project(Path(folder))


def group(project: Project, asked: Sequence[Question], first: int, days: int) -> dict[str, int]:
    """Adds the questions, spread over these days, and gives every turn's topic."""
    records = (
        row | {"answer": "Yes.", "time": f"{FIRST_DAY + timedelta(first + n % days)}T12:00:00Z"}
        for n, row in enumerate(asked)
    )
    ingest(project, [write_lines(project.directory / f"{first}.jsonl", records)], Progress())
    for stage in (EXTRACTION, JOINING, GROUPING):
        stage.advance(project, project.open(RAW_EVENTS).marks, Progress())
    with Queries(project) as queries:
        return dict(queries.read_only_frame("select turn_id, topic_id from turn_topics").rows())


def agreement(asked: Sequence[Question], topics: dict[str, int]) -> dict[str, float]:
    """The questions with no topic count as one more."""
    found = [topics.get(row["id"], 0) for row in asked]
    return {
        "AMI": adjusted_mutual_info_score([row["intent"] for row in asked], found),
        "placed": fmean(map(bool, found)),
        "topics": len({*found} - {0}),
    }


def two_weeks(provider: str, seed: int) -> dict[str, float]:
    """Of the same traffic, in a run for each week, and then in a run for each day."""
    rows = questions(seed)
    figures = {}
    with new_project(provider) as project:
        before = group(project, rows[:WEEK], 0, 7)
        figures |= {f"first week: {k}": v for k, v in agreement(rows[:WEEK], before).items()}
        second = rows[WEEK : 2 * WEEK]
        after = group(project, second, 7, 7)
        figures |= {f"second week: {k}": v for k, v in agreement(second, after).items()}
        figures["old turns that keep their id"] = kept(before, after)
        figures["topics that it adds"] = len({*after.values()} - {*before.values()})
    with new_project(provider) as project:
        a_day = WEEK // 7
        days = [group(project, rows[n * a_day :][:a_day], n, 1) for n in range(14)]
        figures |= {f"day by day: {k}": v for k, v in agreement(rows[:WEEK], days[6]).items()}
        figures["day by day: kept in the second week"] = kept(days[6], days[13])
    return figures | new_subjects(provider, rows, seed)


def kept(before: dict[str, int], after: dict[str, int]) -> float:
    return fmean(after.get(turn) == topic for turn, topic in before.items())


def new_subjects(provider: str, rows: Sequence[Question], seed: int) -> dict[str, float]:
    """One is found if a new topic is mostly of it."""
    held = random.Random(seed).sample(sorted({row["intent"] for row in rows}), NEW_INTENTS)
    usual = [row for row in rows if row["intent"] not in held]
    novel = [row for intent in held for row in [r for r in rows if r["intent"] == intent][:40]]
    with new_project(provider) as project:
        known = {*group(project, usual[:WEEK], 0, 7).values()}
        after = group(project, later := usual[WEEK : WEEK + 400] + novel, 7, 1)
    sizes = Counter(after.values())
    pairs = Counter((after.get(row["id"]), row["intent"]) for row in later)
    found = {i for (t, i), n in pairs.items() if t and t not in known and 2 * n > sizes[t]}
    return {"new intents that get a topic": len(found.intersection(held)) / NEW_INTENTS}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("providers", nargs="*", default=["builtin", "local"])
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    for provider in options.providers:
        trials = [two_weeks(provider, seed) for seed in range(101, 101 + options.seeds)]
        print(f"{provider}: mean (lowest to highest) of {len(trials)} samples")
        for name in trials[0]:
            values = [trial[name] for trial in trials]
            print(f"  {name}: {fmean(values):.3f} ({min(values):.3f} to {max(values):.3f})")


if __name__ == "__main__":
    main()
