"""How often `quality_drop` opens a false incident, and how often it finds and names a real fall.

Simulated turns go through the product's own SQL, rule and incidents, hour by hour.

Usage: python benchmarks/false_alarms.py [--seed 8] [--days 2000] [--falls 210] [SCENARIO...]
"""

import argparse
import json
import tempfile
from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple

import duckdb
import numpy as np
import polars as pl
from common import SHARED
from xopen import xopen

from quality_pipeline.config import RuleSettings, Settings
from quality_pipeline.metric_names import RATES
from quality_pipeline.monitor.figures.period import Period
from quality_pipeline.monitor.figures.slices import JUDGED
from quality_pipeline.monitor.firings import Firing, by_day
from quality_pipeline.monitor.incidents import list_incidents, update_incidents
from quality_pipeline.monitor.rules.shifts import QUALITY_DROP
from quality_pipeline.text.sentences import split_sentences
from quality_pipeline.warehouse.project import Project
from quality_pipeline.warehouse.query import sql_text

START = datetime(2020, 1, 1, tzinfo=UTC)
HOUR, DAY = timedelta(hours=1), timedelta(1)
HISTORY_DAYS = 8
FALL = 0.10
REFUSALS = 0.03
# Drawn independently. Each has a value "0" with a fifth of the traffic, which is the one to fall.
SHARES = {
    "app": (0.2, 0.8),
    "surface": (0.2, 0.3, 0.5),
    "model": (0.2, 0.8),
    "prompt_version": (0.2, 0.4, 0.4),
    "tag": (0.2,) * 5,
    "source": (0.2,) * 5,
}
NEW_PROMPT = "new prompt_version"
CAUSES = (*SHARES, NEW_PROMPT)
TOPIC = "topic"
# The fourth largest of the larger app, which has about 3% of all the traffic.
FALLING_TOPIC = 7
TOPIC_FALL = 0.30  # the share of its answers that become wholly ungrounded
TOPIC_DIFFICULTY = 0.025  # the standard deviation of topics' mean scores
TOPIC_WOBBLE = 0.3  # that of the logarithm of a topic's traffic, from day to day


class Scenario(NamedTuple):
    sets: str = "ragtruth_*"
    wobble: float = 0.005
    turns_a_day: int = 1000
    topics: int = 200  # of each app


SCENARIOS = {
    "standard": Scenario(),
    "wobble": Scenario(wobble=0.01),
    "pooled": Scenario(sets="*"),
    "tenth": Scenario(turns_a_day=100),
    "no_topics": Scenario(topics=0),
}


class TurnFigures(NamedTuple):
    """Stands in for `Queries`, with simulated turns as the table `turn_figures`."""

    turns: pl.DataFrame

    def frame(self, name: str, **parameters: Any) -> pl.DataFrame:
        with duckdb.connect(config={"threads": 1}) as database:
            database.sql("set TimeZone = 'UTC'; set enable_progress_bar = false")
            database.sql(sql_text("macros/moments"))
            database.register("simulated", self.turns)
            database.sql("create table turn_figures as select *, '' as turn_key from simulated")
            database.sql("create schema stored")
            if "turn_slices" in sql_text(name):
                database.sql(f"create view stored.turn_slices as {sql_text('views/turn_slices')}")
            values = "turn_key text, version text, scored_at timestamptz, metric text, value double"
            database.sql(f"create table metric_values ({values})")
            signals = "app text, time timestamptz, format text, kind text"
            database.sql(f"create table stored.raw_events ({signals})")
            return database.sql(sql_text(name), params=parameters or None).pl()

    def rows(self, name: str, **parameters: Any) -> list[dict[str, Any]]:
        return self.frame(name, **parameters).to_dicts()


def labelled_scores(sets: str) -> np.ndarray:
    scores = []
    for path in sorted((SHARED / "data/labelled").glob(sets)):
        with xopen(path, "rb", threads=0) as lines:
            scores += map(faithfulness_of, map(json.loads, lines))
    return np.array(scores)


def faithfulness_of(row: dict[str, Any]) -> float:
    """The share of sentences that no marked span touches; 0 or 1 in a set without spans."""
    if row["spans"] is None:
        return float(not row["hallucinated"])
    is_clean, end = [], 0
    for sentence in split_sentences(row["answer"]):
        start = row["answer"].index(sentence, end)
        end = start + len(sentence)
        is_clean.append(not any(s["start"] < end and start < s["end"] for s in row["spans"]))
    return float(np.mean(is_clean))


def drawn_topics(
    draw: np.random.Generator, scenario: Scenario, days: np.ndarray, apps: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each turn's topic, and how much easier that is than its app. Sizes follow Zipf's law."""
    sizes = 1 / np.arange(1, max(scenario.topics, 1) + 1)
    ease = draw.normal(0, TOPIC_DIFFICULTY, (len(SHARES["app"]), len(sizes)))
    ease -= np.average(ease, axis=1, weights=sizes)[:, None]
    ranks = []
    for count in np.bincount(days):
        today = sizes * draw.lognormal(0, TOPIC_WOBBLE, len(sizes))
        ranks.append(draw.choice(len(sizes), count, p=today / today.sum()))
    rank = np.concatenate(ranks)
    return rank * len(ease) + apps, ease[apps, rank]


def simulate(
    draw: np.random.Generator,
    pool: np.ndarray,
    scenario: Scenario,
    days: int,
    falls: Sequence[tuple[str, int]] = (),
) -> pl.DataFrame:
    """Each fall is a cause and its first hour, and lasts 24 hours."""
    count = days * scenario.turns_a_day
    hours = np.sort(draw.integers(days * 24, size=count))
    labels = {key: draw.choice(len(shares), count, p=shares) for key, shares in SHARES.items()}
    labels[TOPIC], ease = drawn_topics(draw, scenario, hours // 24, labels["app"])
    shifts = {m: draw.normal(0, scenario.wobble, days)[hours // 24] + ease for m in JUDGED}
    broken = np.zeros(count, dtype=bool)
    for cause, first in falls:
        key = cause.removeprefix("new ")
        during = np.arange(*np.searchsorted(hours, [first, first + 24]))
        if cause == TOPIC:
            hit = during[labels[TOPIC][during] == FALLING_TOPIC]
            broken[hit] = draw.random(len(hit)) < TOPIC_FALL
            continue
        hit = during[labels[key][during] == 0]
        shifts["faithfulness"][hit] -= FALL
        if cause == NEW_PROMPT:
            labels[key][hit] = 9

    def scores(shift: np.ndarray) -> np.ndarray:
        """The mean moves as flawed answers get more or less common."""
        flawed = pool[pool < 1]
        share = (1 - pool.mean() - shift) / (1 - flawed.mean())
        return np.where(draw.random(count) < share, draw.choice(flawed, count), 1)

    given = {metric: scores(shifts[metric]) for metric in JUDGED}
    given["faithfulness"][broken] = 0
    hour = pl.lit(START) + pl.duration(hours=pl.Series(hours))
    refuses = pl.Series(draw.random(count) < REFUSALS)
    return (
        pl.DataFrame(labels)
        .cast(pl.String)
        .with_columns(
            *(pl.when(~refuses).then(pl.Series(given[m])).alias(m) for m in JUDGED),
            *((refuses & (rate == "refusal_rate")).cast(pl.Int32).alias(rate) for rate in RATES),
            hour=hour,
            day=hour.dt.date(),
            judged_at=hour,
            judge_version=pl.lit("simulated"),
            is_reply=True,
            is_answer=True,
            tags=pl.concat_list("tag"),
            sources=pl.concat_list("source"),
            topic=pl.when(scenario.topics > 0).then(TOPIC),
        )
        .drop("tag", "source")
    )


def firings_on(period: Period, days: range) -> list[Firing]:
    """Of every hourly window. A day's worst go on to keep later baselines clean."""
    period.firings, found = [], []
    for number in days:
        day = START.date() + number * DAY
        windows = QUALITY_DROP.read(period, day)
        firings = [f for window in windows for f in QUALITY_DROP.check(window, period.settings)]
        period.firings += (worst for worst, _ in by_day(firings))
        found += firings
    return found


def count_incidents(firings: list[Firing], rules: RuleSettings) -> int:
    """The timer runs at each hour when something fires, and at the hour when that has lapsed."""
    quiet = timedelta(minutes=rules.resolve_after_minutes)
    with tempfile.TemporaryDirectory() as folder:
        project = Project(Path(folder), Settings(rules=rules))
        ends = {firing.window_end for firing in firings}
        for now in sorted(ends | {end + quiet + HOUR for end in ends}):
            current = by_day(f for f in firings if now - quiet <= f.window_end <= now)
            update_incidents(project, [day.latest for day in current], now, may_resolve=True)
        return len(list_incidents(project, with_resolved=True))


def false_incidents(
    draw: np.random.Generator, pool: np.ndarray, scenario: Scenario, rules: RuleSettings, days: int
) -> int:
    incidents = 0
    for done in range(0, days, 250):  # in separate histories, to bound memory
        length = HISTORY_DAYS + min(250, days - done)
        period = Period(TurnFigures(simulate(draw, pool, scenario, length)), rules, [], [])
        incidents += count_incidents(firings_on(period, range(HISTORY_DAYS, length)), rules)
    return incidents


def outcomes_of_falls(
    draw: np.random.Generator,
    pool: np.ndarray,
    scenario: Scenario,
    rules: RuleSettings,
    count: int,
    causes: Sequence[str] = CAUSES,
) -> tuple[Counter[str], list[float]]:
    """Counts of the outcomes, and the hours until each fall was found."""
    tally, delays = Counter(), []
    length = HISTORY_DAYS + 2
    for _ in range(count // len(causes)):
        falls = [
            (cause, (number * length + HISTORY_DAYS) * 24 + int(draw.integers(24)))
            for number, cause in enumerate(causes)
        ]
        turns = simulate(draw, pool, scenario, length * len(falls), falls)
        period = Period(TurnFigures(turns), rules, [], [])
        for cause, first in falls:
            began = START + first * HOUR
            found = [
                firing
                for firing in firings_on(period, range(first // 24, first // 24 + 2))
                if firing.metric == "faithfulness" and began < firing.window_end <= began + DAY
            ]
            right = {cause.removeprefix("new "): "9" if cause == NEW_PROMPT else "0"}
            if cause == TOPIC:
                right = {"app": "1", TOPIC: str(FALLING_TOPIC)}
            if found:
                delays.append((found[0].window_end - began) / HOUR)
                tally["found"] += 1
                tally["named at first"] += found[0].scope == right
                tally["named at first, or a part of it"] += right.items() <= found[0].scope.items()
                tally["named after a day"] += found[-1].scope == right
    return tally, delays


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenarios", nargs="*", default=[*SCENARIOS], help=", ".join(SCENARIOS))
    parser.add_argument("--seed", type=int, default=8)
    parser.add_argument("--days", type=int, default=2000)
    parser.add_argument("--falls", type=int, default=210)
    options, rules = parser.parse_args(), RuleSettings()
    for name in options.scenarios:
        scenario, draw = SCENARIOS[name], np.random.default_rng(options.seed)
        pool = labelled_scores(scenario.sets)
        print(f"{name}: {len(pool):,} answers, mean {pool.mean():.3f}, deviation {pool.std():.3f}")
        false = false_incidents(draw, pool, scenario, rules, options.days)
        print(f"  false incidents: {false}, or {100 * false / options.days:.2f} in 100 days")
        kinds = [("", CAUSES, options.falls)]
        kinds += [("in a topic, ", (TOPIC,) * 7, options.falls // 3)] if scenario.topics else []
        for kind, causes, wanted in kinds:
            falls = wanted - wanted % len(causes)
            tally, delays = outcomes_of_falls(draw, pool, scenario, rules, falls, causes)
            for outcome, count in tally.items():
                print(f"  {kind}{outcome}: {count} of {falls} falls ({count / falls:.1%})")
            print(f"  {kind}median hours to find: {np.median(delays) if delays else 'none found'}")


if __name__ == "__main__":
    main()
