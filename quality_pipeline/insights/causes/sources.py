"""What the judge said of each reply's sources."""

import polars as pl

from quality_pipeline.metric_names import GROUNDEDNESS
from quality_pipeline.warehouse.delta import StoredTable


def with_sources(replies: pl.DataFrame, turns: StoredTable) -> pl.DataFrame:
    """Adds `useful_sources` and `contradicted_sources` to rows that have their verdicts."""
    useful = pl.col("useful_contexts")
    count = pl.col("sources").list.len()
    # Only where some contexts share a source, or lack one, must the contexts themselves be read.
    uneven = replies.filter(count > 0, count != useful.list.len(), useful.list.any())
    each = pl.col("contexts").list.eval(pl.element().struct["source"])
    listed = [replies.clear().select("turn_key", each="sources")] + [
        rows.select("turn_key", each=each) for rows in turns.fetch(uneven, ["turn_key", "contexts"])
    ]
    places = useful.list.eval(pl.element().arg_true())
    chosen = pl.coalesce("each", "sources").list.gather(places.fill_null([]), null_on_oob=True)
    named = pl.col("contradicted").list.eval(pl.element().struct["source"]).fill_null([])
    return replies.join(pl.concat(listed), "turn_key", "left").with_columns(
        useful_sources=pl.when(useful.list.len() > 0).then(
            chosen.list.drop_nulls().list.unique(maintain_order=True)
        ),
        contradicted_sources=pl.col("sources").list.set_intersection(named).list.sort(),
    )


def with_verdicts(replies: pl.DataFrame, scores: StoredTable) -> pl.DataFrame:
    """Adds each graded reply's `useful_contexts`, and the evidence that its claims contradict."""
    claim = pl.element().struct
    wanted = replies.filter("is_graded").select("turn_key", batch="score_batch")
    found = (
        scores.scan({*replies["day"].unique()})
        .filter(pl.col("batch").is_in(wanted["batch"].unique().implode()), scorer=GROUNDEDNESS)
        .select(
            *("turn_key", "batch", "useful_contexts"),
            contradicted=pl.col("claims")
            .list.filter(claim["verdict"] == "contradicted")
            .list.eval(pl.struct(source=claim["source"], evidence=claim["evidence"])),
        )
        .join(wanted.lazy(), ["turn_key", "batch"], "semi")
        .drop("batch")
        .collect(engine="streaming")
    )
    return replies.join(found, "turn_key", "left").with_columns(
        useful_contexts=pl.when(~pl.col("of_earlier_reading")).then("useful_contexts")
    )
