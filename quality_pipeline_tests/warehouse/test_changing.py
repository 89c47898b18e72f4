from datetime import date

import polars as pl
import pytest

from quality_pipeline.warehouse import changing
from quality_pipeline.warehouse.catalogue import CAUSES

DAYS = [date(2026, 3, day) for day in (1, 2, 3)]
ODD_KEYS = ["it's", "''", 'say "no"', "back\\", "a', 'kept"]


def causes(keys, cause):
    days = [DAYS[number % 2] for number in range(len(keys))]
    return pl.DataFrame({"turn_key": keys, "day": days, "cause": cause})


@pytest.mark.parametrize("count", [len(ODD_KEYS), changing._MOST_KEYS, changing._MOST_KEYS + 1])
@pytest.mark.parametrize("added", [0, 3])
def test_only_the_given_rows_are_replaced(bench, count, added):
    keys = [*ODD_KEYS, *(f"key{number}" for number in range(count - len(ODD_KEYS)))]
    old, new = causes(keys, "old"), causes(keys, "new").head(added)
    beside, apart = causes(["kept", "its"], "beside"), causes(["earlier", "sooner"], "apart")
    other_day = causes(keys[:1], "other day").with_columns(day=DAYS[2])
    stored = bench.project.open(CAUSES)
    stored.commit(pl.concat([apart, other_day]))
    untouched = {*stored.files()}
    stored.commit(pl.concat([old, beside]))

    changing.replace_rows(stored, old, new, {})

    wanted = sorted(pl.concat([new, beside, apart, other_day]).rows())
    on_disk = pl.read_delta(f"{bench.project.warehouse}/{CAUSES.name}")
    for rows in (on_disk, bench.project.open(CAUSES).scan().collect()):
        assert sorted(rows.select(old.columns).rows()) == wanted
    assert (untouched <= {*stored.files()}) == (count <= changing._MOST_KEYS)
    assert [stored.marks[day].batch for day in DAYS] == [3, 3, 1]
