"""The order in which a period's answers are drawn. Any start of it is a random sample."""

import numpy as np
import polars as pl

BANDS = 20


def in_drawn_order(answers: pl.DataFrame, seed: int | None) -> pl.DataFrame:
    """Shuffles rows of `turn_key`, `judge_version` and `risk`, and adds their `centred_risk`.

    The answers are cut into equal bands of risk. Each round takes one from every band, in a new
    order, so all have the same chance and an answer's place says nothing of its risk.
    """
    random, count = np.random.default_rng(seed), answers.height
    # Each judge has its own scale. An answer with no risk moves the estimate neither way.
    scale = pl.when(pl.col("risk").is_not_null()).then("judge_version")
    centred = (pl.col("risk") - pl.col("risk").mean().over(scale)).fill_null(0.0)
    ranked = answers.sort("turn_key")[random.permutation(count)].sort(
        scale, "risk", maintain_order=True
    )
    sizes = np.bincount(np.arange(count) * BANDS // count)
    places = np.concatenate([(random.permutation(n) + random.random(n)) / n for n in sizes if n])
    return ranked.with_columns(centred_risk=centred)[np.argsort(places)]
