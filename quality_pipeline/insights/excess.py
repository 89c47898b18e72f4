"""Whether a group of turns goes wrong more often than its app does, or than it did before.

Frames have a row for each turn, with `day` and the columns of `TALLIED`.
"""

from collections.abc import Sequence
from datetime import date
from math import sqrt
from typing import Literal

import polars as pl

from quality_pipeline.records import Json
from quality_pipeline.stats import plus_four

FAMILY_CHANCE = 0.01  # that luck alone makes any of an app's topics, or sources, stand out
_FEWEST_BAD = 5  # in an app that almost never fails, even one bad turn would pass the test
_TREND_Z = 2.576  # 1%, both sides together
_FEWEST_FOR_TREND = 5  # turns for each half
_SHARED_ID = 1 / 3  # of an app's turns

Trend = Literal["rising", "falling", "steady"]

TALLIED = "app", "conversation", "voice", "is_bad"
# Who speaks in a turn. A user id with so much of the traffic, such as "anonymous", is many people.
VOICE = (
    pl.when(pl.len().over("app", "person") > _SHARED_ID * pl.len().over("app"))
    .then("conversation")
    .otherwise("person")
)


def tally(turns: pl.DataFrame, *keys: str) -> pl.DataFrame:
    """For each group: `turns`, `bad_turns`, and the `clump`, or how many bad turns come together.

    Counts divided by the clump can be taken as independent: twenty bad turns in one conversation
    weigh as one. So do one person's, if they are most of the group's.
    """
    is_loudest = pl.len().over(*keys, "voice") > pl.len().over(keys) / 2
    unit = pl.when(is_loudest).then(None).otherwise("conversation")
    together = turns.filter("is_bad").with_columns(unit=unit).group_by(*keys, "unit").len()
    size = pl.col("len").cast(pl.Int64)
    bad = together.group_by(keys).agg(bad_turns=size.sum(), clump=(size * size).sum() / size.sum())
    counts = turns.group_by(keys).agg(turns=pl.len().cast(pl.Int64))
    return counts.join(bad, keys, "left").with_columns(
        pl.col("bad_turns").fill_null(0), pl.col("clump").fill_null(1.0)
    )


def app_rates(turns: pl.DataFrame) -> pl.DataFrame:
    return turns.group_by("app").agg(app_rate=pl.col("is_bad").mean())


def against_app(groups: pl.DataFrame, rates: pl.DataFrame) -> pl.DataFrame:
    """Adds to tallies the `app_rate`, the `excess` over it, and the `chance` of so large a one."""
    from scipy.special import betainc  # slow to import

    rows = groups.join(rates, "app")
    turns, bad = ((rows[name] / rows["clump"]).to_numpy() for name in ("turns", "bad_turns"))
    # The binomial's tail, for counts that need not be whole.
    tail = pl.Series(betainc(bad, turns - bad + 1, rows["app_rate"].to_numpy()))
    excess = pl.col("bad_turns") - pl.col("turns") * pl.col("app_rate")
    return rows.with_columns(excess=excess, chance=pl.when(excess > 0).then(tail).otherwise(1.0))


def is_beyond_luck(groups: pl.Expr) -> pl.Expr:
    """Over `against_app`, when so many groups were tried."""
    return (pl.col("chance") * groups < FAMILY_CHANCE) & (pl.col("bad_turns") >= _FEWEST_BAD)


def topic_standings(turns: pl.DataFrame) -> pl.DataFrame:
    """A row for each topic, the largest excess first, with whether it `stands_out`."""
    placed = turns.select(*TALLIED, "topic_id").drop_nulls("topic_id")
    rows = against_app(tally(placed, "app", "topic_id"), app_rates(turns))
    return rows.with_columns(stands_out=is_beyond_luck(pl.len().over("app"))).sort(
        "stands_out", "excess", "turns", "topic_id", descending=[True, True, True, False]
    )


def bad_rate(turns: int, bad_turns: int, clump: float) -> Json:
    """The rate with its 95% interval."""
    bad = bad_turns / clump
    figures = plus_four(turns / clump, bad, bad)[:3] if turns else (None, None, None)
    return dict(zip(("bad_rate", "bad_rate_low", "bad_rate_high"), figures, strict=True))


def trend(
    by_day: Sequence[Json], of_app: Sequence[Json], period: Sequence[date], clump: float
) -> Trend | None:
    """Its bad turns as a share of the app's turns, in the period's later half against the earlier.

    Its own bad rate would call a gap steady, however many more people meet it.
    """
    later = {*period[len(period) // 2 :]}
    (before, after), (bad_before, bad_after) = (
        [
            sum(row[name] for row in rows if (row["day"] in later) == is_later)
            for is_later in (False, True)
        ]
        for rows, name in ((of_app, "turns"), (by_day, "bad_turns"))
    )
    if min(before, after, sum(row["turns"] for row in by_day) / 2) < _FEWEST_FOR_TREND:
        return None
    change, rate = (
        bad_after / after - bad_before / before,
        (bad_before + bad_after) / (before + after),
    )
    grain = clump * (1 / before + 1 / after)
    if abs(change) - grain / 2 <= _TREND_Z * sqrt(rate * (1 - rate) * grain):  # Yates's correction
        return "steady"
    return "rising" if change > 0 else "falling"


def day_by_day(turns: pl.DataFrame) -> list[Json]:
    counts = turns.group_by("day").agg(turns=pl.len(), bad_turns=pl.sum("is_bad"))
    return counts.sort("day").to_dicts()


def main_cause(turns: pl.DataFrame, of_app: pl.DataFrame) -> str | None:
    """The cause that adds most to these turns' excess. With no excess, the commonest."""
    here, overall = cause_counts(turns), cause_counts(of_app)
    beyond = {cause: here[cause] - overall[cause] * turns.height / of_app.height for cause in here}
    weights = beyond if sum(beyond.values()) > 0 else here
    return max(weights, key=lambda cause: weights[cause], default=None)


def cause_counts(turns: pl.DataFrame) -> dict[str, int]:
    """The commonest first."""
    counts = turns["cause"].drop_nulls().value_counts()
    return dict(counts.sort("count", "cause", descending=[True, False]).iter_rows())
