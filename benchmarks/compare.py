"""How often `quality compare` gives a false verdict, and how often it finds a true one.

Each set goes through `quality run` once. A trial then deals its stored turns to two sides, and
calls the comparison that the command calls.

- No change: conversations are dealt at random. One set joins RAGTruth QA's turns in conversations
  of eight that are all faithful or all not. A trial is false if any metric gets a verdict.
- A change of 0.05: each side draws 1,000 RAGTruth QA turns, with replacement. In B, either some
  answers gain an invented sentence, or unfaithful answers are drawn more often.
- Harder topics: half of the banking questions' intents are hard, and are answered well 50% of the
  time against 90%. B gets more of them, and is otherwise the same as A, or truly 0.1 apart.

    python benchmarks/compare.py [--trials 500]
"""

import argparse
import json
import random
import tempfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from common import SHARED, cost_of_quality, write_lines
from scipy.optimize import brentq
from xopen import xopen

from quality_pipeline.insights.comparisons.metrics import Measured, comparable, compare_metrics
from quality_pipeline.insights.comparisons.topics import moved_topics
from quality_pipeline.reports.browsing import Filters
from quality_pipeline.reports.comparison_sides import periods, stored_days
from quality_pipeline.reports.comparison_values import NOT_BY_TOPIC, read_measures, read_turns
from quality_pipeline.scoring.scorer import Metric
from quality_pipeline.warehouse.project import Project
from quality_pipeline.warehouse.query import Queries

SIDE, CHANGE, COPIES = 1_000, 0.05, 2
INVENTED = " The Ministry of Penguins confirmed this in 1873. It costs 412 euros in Tasmania."
Row = dict[str, Any]


class Traffic(NamedTuple):
    turns: pl.DataFrame
    measures: list[Measured]

    def dealt(self, picked: np.ndarray, is_b: np.ndarray) -> "Traffic":
        """These turns, of which any may come twice, each as a conversation of its own."""
        places = pl.DataFrame({"turn": picked}).cast(pl.UInt32).with_row_index("new")
        turns = self.turns[picked].with_columns(is_b=is_b, conversation=pl.int_range(pl.len()))
        moved = (m.values.join(places, "turn").drop("turn") for m in self.measures)
        values = (rows.rename({"new": "turn"}) for rows in moved)
        return Traffic(
            turns, [m._replace(values=v) for m, v in zip(self.measures, values, strict=True)]
        )

    def has_topic_verdict(self) -> bool:
        listed = (m for m in self.measures if m.metric.name not in NOT_BY_TOPIC)
        compared = (comparable(self.turns, m) for m in listed if m.metric.level == "turn")
        return any(row["verdict"] != "unclear" for row in moved_topics(compared, 1))


def records(pattern: str) -> list[Row]:
    (path,) = (SHARED / "data").glob(f"{pattern}*")
    with xopen(path, "rb", threads=0) as lines:
        return [json.loads(line) for line in lines]


def stored(logged: list[Row] | None) -> Traffic:
    """With no records, the demo's traffic."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if logged is None:
            cost_of_quality("demo", folder)
        else:
            timed = ({"time": "2026-11-02T10:00:00Z"} | row for row in logged)
            cost_of_quality("run", "--project", folder, write_lines(folder / "log.jsonl", timed))
        project = Project(folder)
        with Queries(project) as queries:
            turns = read_turns(queries, periods(Filters(), stored_days(project, Filters()), []))
            return Traffic(turns, read_measures(project, turns, None))


def no_change(name: str, traffic: Traffic, trials: int, share: float = 0.5) -> None:
    draw, false = np.random.default_rng(0), Counter[str]()
    conversation = traffic.turns["conversation"].rank("dense").to_numpy() - 1
    count = conversation.max() + 1
    for _ in range(trials):
        is_b = (draw.permutation(count) < share * count)[conversation]
        halves = traffic._replace(turns=traffic.turns.with_columns(is_b=is_b))
        rows = compare_metrics(*halves)
        has_verdict = any(row["verdict"] != "unclear" for row in rows)
        false.update(tried=rows[0]["difference"] is not None)
        false.update(metrics=has_verdict, either=has_verdict or halves.has_topic_verdict())
    print(
        f"No change, {name}, {share:.0%} in B: a verdict in {false['metrics'] / trials:.1%}, "
        f"or {false['either'] / trials:.1%} with topics; "
        f"compared in {false['tried'] / trials:.0%}"
    )


def true_change(answers: list[Row], trials: int) -> None:
    logged = [
        row | {"id": f"{copy}-{row['id']}", "answer": row["answer"] + INVENTED * (copy >= COPIES)}
        for copy in range(2 * COPIES)
        for row in answers
    ]
    traffic = stored(logged)
    scores = traffic.measures[0].values
    value = np.full(traffic.turns.height, np.nan)
    value[scores["turn"]] = scores["value"]
    is_spoilt = traffic.turns["turn_id"].str.head(1).cast(int).to_numpy() >= COPIES

    def spoiling(share: float) -> np.ndarray:
        return np.where(is_spoilt, share, 1 - share)

    def tilting(strength: float) -> np.ndarray:
        return spoiling(0) * np.exp(-5 * strength * np.nan_to_num(value - np.nanmean(value)))

    for name, weights in {
        "invented sentences": spoiling,
        "more unfaithful answers": tilting,
    }.items():
        chances = [w / w.sum() for w in (weights(0), weights(_strength(value, weights)))]
        draw, found = np.random.default_rng(0), 0
        for _ in range(trials):
            picked = np.concatenate([draw.choice(len(p), SIDE, p=p) for p in chances])
            faithfulness, *_ = compare_metrics(*traffic.dealt(picked, np.arange(2 * SIDE) >= SIDE))
            found += faithfulness["verdict"] == "worse"
        print(f"A fall of {CHANGE} by {name}: found in {found / trials:.1%}")


def _strength(value: np.ndarray, weights: Callable[[float], np.ndarray]) -> float:
    """At which the weights lower the mean by CHANGE."""
    is_known = ~np.isnan(value)

    def mean(strength: float) -> float:
        return float(np.average(value[is_known], weights=weights(strength)[is_known]))

    return float(brentq(lambda strength: mean(0) - mean(strength) - CHANGE, 0, 1))


def harder_topics(intents: int, size: int, trials: int) -> None:
    asked = records("questions/banking77")
    random.Random(2).shuffle(asked)
    kept = [*dict.fromkeys(row["intent"] for row in asked)][:intents]
    logged = [
        {"id": f"{kept.index(row['intent'])}-{n}", "question": row["question"], "answer": "Yes."}
        for n, row in enumerate([row for row in asked if row["intent"] in kept][:size])
    ]
    turns = stored(logged).turns
    intent = turns["turn_id"].str.split("-").list.first().cast(int).to_numpy()
    for share in (0.55, 0.6, 0.7, 0.8, 0.9, 1.0):
        draw, counts = np.random.default_rng(0), Counter[str]()
        for _ in range(trials):
            is_hard = (draw.permutation(intents) % 2 == 0)[intent]
            is_b = draw.random(len(intent)) < np.where(is_hard, share, 1 - share)
            for name, change in {"same": 0, "better": 0.1, "worse": -0.1}.items():
                is_good = draw.random(len(intent)) < np.where(is_hard, 0.5, 0.9) + change * is_b
                values = pl.DataFrame({"version": "", "value": is_good * 1.0})
                measured = Measured(Metric("good"), "score", values.with_row_index("turn"))
                (row,) = compare_metrics(turns.with_columns(is_b=is_b), [measured])
                counts.update([f"{name} {row['verdict']}", f"{name} raw {row['raw_verdict']}"])
        print(
            f"{intents} intents, {share:.0%} of the hard questions in B: "
            f"called worse in {counts['same worse'] / trials:.1%} "
            f"({counts['same raw worse'] / trials:.0%} without adjusting), "
            f"better in {counts['same better'] / trials:.1%}; "
            f"a true gain found in {counts['better better'] / trials:.0%}, "
            f"a true loss in {counts['worse worse'] / trials:.0%}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=500)
    trials = parser.parse_args().trials
    answers = records("labelled/ragtruth_qa")
    true_change(answers, trials)
    for intents, size in ((8, 1_000), (77, 3_000)):
        harder_topics(intents, size, trials)
    mixed = random.Random(0).sample(answers, len(answers))
    sets = {
        "RAGTruth QA": answers,
        "RAGTruth QA in conversations": [
            row | {"session_id": f"{row['hallucinated']}-{place // 8}"}
            for place, row in enumerate(sorted(mixed, key=lambda row: row["hallucinated"]))
        ],
        "chat": records("chat/mtrag_un"),
        "agent runs": records("agents/"),
        "the demo": None,
    }
    for name, logged in sets.items():
        traffic = stored(logged)
        for share in (0.5, 0.1):
            no_change(name, traffic, trials, share)


if __name__ == "__main__":
    main()
