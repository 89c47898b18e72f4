"""Which documents are noise, and which come with bad answers."""

import polars as pl

from quality_pipeline.insights.excess import TALLIED, against_app, app_rates, is_beyond_luck, tally

_FEWEST_RANKED, _NOISE_USEFUL = 20, 0.05
_MOST_HARMFUL = 20  # in an app; each takes a pass over the suspects' turns
_KEYS = "app", "source"

IS_NOISE = (pl.col("ranked") >= _FEWEST_RANKED) & (
    pl.col("useful") <= _NOISE_USEFUL * pl.col("ranked")
)
# A refusal or a failure says nothing of a document's worth.
IS_ANSWER = ~(
    pl.col("problem").is_in(["failed", "refused"]) | pl.col("cause").is_in(["tool", "provider"])
).fill_null(False)
FOUND_NOTHING = pl.col("cause").eq_missing("retrieval") & (
    pl.col("useful_sources").list.len().fill_null(0) == 0
)


def retrievals(turns: pl.DataFrame) -> pl.DataFrame:
    """A row for each turn and `source` that it retrieved."""
    return turns.rename({"sources": "source"}).explode("source").drop_nulls("source")


def is_among(sources: str) -> pl.Expr:
    """Over `retrievals`: whether that list holds the row's source."""
    return pl.col(sources).list.contains(pl.col("source")).fill_null(False)


def retrieved(source: str) -> pl.Expr:
    return pl.col("sources").list.contains(pl.lit(source)).fill_null(False)


def harmful_sources(turns: pl.DataFrame) -> pl.DataFrame:
    """The `app` and `source` of those whose answers are bad beyond chance, the worst first.

    The likeliest is taken first, and the others are tried again without its turns. So a document
    is not blamed for the company that it keeps.
    """
    answers = turns.filter(IS_ANSWER & ~FOUND_NOTHING).select(
        *TALLIED, "sources", "useful_sources", "contradicted_sources"
    )
    uses = retrievals(answers.drop("useful_sources", "contradicted_sources"))
    tried = against_app(tally(uses, *_KEYS), app_rates(answers))
    suspects = tried.with_columns(tried=pl.len().over("app")).filter(
        is_beyond_luck(pl.col("tried"))
    )
    found = suspects.select(*_KEYS, "excess").clear()
    if suspects.is_empty():
        return found
    suspects = suspects.join(_fallbacks(turns), _KEYS, "anti")
    for (app,), own in suspects.group_by("app"):
        named = _one_by_one(answers.filter(app=app), own["source"], own["tried"][0])
        found = found.vstack(own.filter(pl.col("source").is_in(named)).select(found.columns))
    return found.sort("excess", *_KEYS, descending=[True, False, False]).drop("excess")


def _fallbacks(turns: pl.DataFrame) -> pl.DataFrame:
    """The sources whose bad turns are mostly those in which nothing answered the question."""
    bad = retrievals(turns.filter("is_bad").select("app", "sources", is_empty=FOUND_NOTHING))
    return bad.group_by(_KEYS).agg(pl.mean("is_empty")).filter(pl.col("is_empty") > 0.5)


def _one_by_one(answers: pl.DataFrame, suspects: pl.Series, tried: int) -> list[str]:
    answers = answers.with_row_index("row")
    uses = retrievals(answers).filter(pl.col("source").is_in(suspects.implode()))
    # Of two that always come together, blame the one that the bad answers drew on.
    is_drawn_on = pl.col("is_bad") & (is_among("useful_sources") | is_among("contradicted_sources"))
    drawn_on = uses.group_by("source").agg(drawn_on=is_drawn_on.sum())
    uses = uses.select("row", *TALLIED, "source")
    answers, named = answers.select("row", "app", "is_bad"), list[str]()
    while len(named) < _MOST_HARMFUL:
        left = against_app(tally(uses, *_KEYS), app_rates(answers))
        left = left.filter(is_beyond_luck(pl.lit(tried))).join(drawn_on, "source")
        if left.is_empty():
            break
        ranked = left.sort(_surprise(), "drawn_on", "source", descending=[True, True, False])
        named.append(ranked["source"][0])
        is_other = ~pl.col("row").is_in(uses.filter(source=named[-1])["row"].implode())
        uses, answers = uses.filter(is_other), answers.filter(is_other)
    return named


def _surprise() -> pl.Expr:
    """The log likelihood ratio, which still ranks where the chances have all become zero."""
    turns, bad, rate = pl.col("turns"), pl.col("bad_turns"), pl.col("app_rate")
    terms = ((bad, turns * rate), (turns - bad, turns * (1 - rate)))
    return pl.sum_horizontal((seen * (seen / due).log()).fill_nan(0) for seen, due in terms)
