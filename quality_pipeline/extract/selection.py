"""Which turns the `include` and `exclude` settings choose."""

from __future__ import annotations

from quality_pipeline.config import ScorerSettings, SelectSettings, TurnFilter
from quality_pipeline.lazy_polars import pl


def is_selected(*filters: SelectSettings | ScorerSettings) -> pl.Expr:
    """Over rows that have `app`, `surface` and `tags`."""
    included = pl.all_horizontal(True, *(t for of in filters for t in _matches(of.include)))
    excluded = pl.any_horizontal(False, *(t for of in filters for t in _matches(of.exclude)))
    return included & ~excluded


def _matches(wanted: TurnFilter) -> list[pl.Expr]:
    tests = [
        (wanted.app, pl.col("app").is_in(wanted.app)),
        (wanted.surface, pl.col("surface").is_in(wanted.surface)),
        (wanted.tag, pl.col("tags").list.eval(pl.element().is_in(wanted.tag)).list.any()),
    ]
    return [test.fill_null(False) for values, test in tests if values]
