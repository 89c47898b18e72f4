"""How often the rules with a fixed threshold open a false incident, and how soon a true one.

Turns get the built-in judge's scores of real chat answers, drawn at random. They go through the
product's own SQL, rules and incidents.

Usage: python benchmarks/threshold_noise.py [--seed 8] [--days 2000] [--falls 200] [SCENARIO...]
"""

import argparse
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
from common import SHARED
from false_alarms import DAY, START, TurnFigures, count_incidents

from quality_pipeline import sql
from quality_pipeline.config import RuleSettings
from quality_pipeline.ingest.stage import ingest
from quality_pipeline.monitor.figures.period import Period
from quality_pipeline.monitor.figures.windows import QualityWindow
from quality_pipeline.monitor.firings import Firing
from quality_pipeline.monitor.rules import DAY_RULES, low_faithfulness, ungrounded_spike
from quality_pipeline.pipeline import STAGES, days_behind
from quality_pipeline.progress import Progress
from quality_pipeline.warehouse.project import Project

RAG_RULES = ("rag_low_faithfulness", "rag_ungrounded_spike")


class Scenario(NamedTuple):
    rules: tuple[str, ...] = RAG_RULES
    turns_a_day: int = 50
    only_app: str | None = None  # of the chat data
    ungrounded: float | None = None  # the share of such answers, in place of the data's own
    tool_errors: float = 0
    one_score: float = 0
    judge_errors: float = 0


# Those "at_limit" are the hardest steady traffic: its true share equals the rule's threshold.
SCENARIOS = {
    "chat": Scenario(),
    "weakest_app": Scenario(only_app="clapnq"),
    "ungrounded_at_limit": Scenario(("rag_ungrounded_spike",), ungrounded=0.15),
    "reranker_at_limit": Scenario(("reranker_uniform",), one_score=0.2),
    "judge_at_limit": Scenario(("judge_unhealthy",), judge_errors=0.05),
    "tools_at_limit": Scenario(("tool_error_rate",), tool_errors=0.05),
}
CALLS_A_TURN = 20  # so that each turn is a window of its own


def chat_scores() -> pl.DataFrame:
    """The app and faithfulness of each chat turn; null where the judge skips it."""
    with tempfile.TemporaryDirectory() as folder:
        project, progress = Project(Path(folder)), Progress()
        ingest(project, [SHARED / "data/chat/mtrag_un.jsonl.zst"], progress)
        days = days_behind(project)
        for stage in STAGES:
            stage.advance(project, days, progress)
        return sql("select app, faithfulness from judged_scores order by turn_key", folder)


def drawn_scores(
    draw: np.random.Generator, pool: np.ndarray, size: int, ungrounded: float | None
) -> np.ndarray:
    if ungrounded is None:
        return draw.choice(pool, size)
    bad, good = pool[pool < 0.5], pool[pool >= 0.5]
    return np.where(draw.random(size) < ungrounded, draw.choice(bad, size), draw.choice(good, size))


def simulate(
    draw: np.random.Generator, pool: np.ndarray, scenario: Scenario, days: int
) -> pl.DataFrame:
    size = days * scenario.turns_a_day
    seconds = pl.Series(np.sort(draw.integers(days * 86_400, size=size)))
    scores = pl.Series(drawn_scores(draw, pool, size, scenario.ungrounded)).fill_nan(None)
    failures = draw.random((size, CALLS_A_TURN if scenario.tool_errors else 1))
    outcome = pl.struct(name=pl.lit("search"), failed=pl.element() < scenario.tool_errors)
    hour = pl.col("time").dt.truncate("1h")
    return pl.select(time=pl.lit(START) + pl.duration(seconds=seconds)).with_columns(
        app=pl.lit("chat"),
        surface=pl.lit("web"),
        hour=hour,
        day=hour.dt.date(),
        judged_at=hour,
        judge_version=pl.lit("simulated"),
        faithfulness=scores,
        judge_status=pl.when(pl.Series(draw.random(size) < scenario.judge_errors))
        .then(pl.lit("error"))
        .when(scores.is_not_null())
        .then(pl.lit("ok")),
        has_dispute=False,
        has_one_score=pl.Series(draw.random(size) < scenario.one_score),
        signals=pl.lit([], pl.List(pl.String)),
        tool_outcomes=pl.Series(failures).arr.to_list().list.eval(outcome),
    )


def firings_of(turns: pl.DataFrame, names: tuple[str, ...], days: int) -> list[Firing]:
    dates = [START.date() + number * DAY for number in range(days)]
    period = Period(TurnFigures(turns), RuleSettings(), dates, [])
    return [
        firing
        for rule in DAY_RULES
        if rule.name in names
        for day in dates
        for window in rule.read(period, day)
        for firing in rule.check(window, period.settings)
    ]


def opens_incident(scores: np.ndarray, rules: RuleSettings) -> bool:
    sums = len(scores), scores.sum(), (scores**2).sum(), (scores < rules.ungrounded_floor).sum()
    window = QualityWindow("chat", "web", START, "simulated", *sums)
    firings = (*low_faithfulness.check(window, rules), *ungrounded_spike.check(window, rules))
    return any(not firing.within_noise for firing in firings)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenarios", nargs="*", default=[*SCENARIOS], help=", ".join(SCENARIOS))
    parser.add_argument("--seed", type=int, default=8)
    parser.add_argument("--days", type=int, default=2000)
    parser.add_argument("--falls", type=int, default=200)
    options, rules, chat = parser.parse_args(), RuleSettings(), chat_scores()
    print(f"{chat.height} turns, mean faithfulness {chat['faithfulness'].mean():.3f}")
    for name in options.scenarios:
        scenario, draw = SCENARIOS[name], np.random.default_rng(options.seed)
        own = chat.filter(app=scenario.only_app) if scenario.only_app else chat
        turns = simulate(draw, own["faithfulness"].to_numpy(), scenario, options.days)
        firings = firings_of(turns, scenario.rules, options.days)
        # An upper bound: in the product, firings within noise join these into fewer incidents.
        false = count_incidents([f for f in firings if not f.within_noise], rules)
        fired = len({firing.day for firing in firings})
        print(
            f"{name}: in 100 days, {100 * false / options.days:.2f} false incidents "
            f"and {100 * fired / options.days:.1f} days with a warning"
        )
    draw, pool = np.random.default_rng(options.seed), chat["faithfulness"].to_numpy()
    for share in (0.3, 0.5, 0.7):
        for size in (rules.min_graded, 50):
            samples = [drawn_scores(draw, pool, size, share) for _ in range(options.falls)]
            opened = np.mean([opens_incident(scores, rules) for scores in samples])
            print(
                f"a fall to {share:.0%} ungrounded (mean {np.mean(samples):.2f}), "
                f"on {size} turns: {opened:.0%} open an incident"
            )


if __name__ == "__main__":
    main()
