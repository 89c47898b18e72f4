"""The turns on which a judge is furthest from the label."""

import polars as pl

from quality_pipeline.records import Json


def worst_disagreements(turns: pl.DataFrame, limit: int) -> list[Json]:
    wrong = turns.filter(pl.col("flagged") != pl.col("hallucinated"))
    false_alarms = wrong.filter("flagged").sort("risk", "turn_key", descending=[True, False])
    # Skips all have no risk, and would crowd out the misses that the judge itself made.
    missed = wrong.filter("hallucinated").sort(
        pl.col("judge_status") == "skipped", "risk", "turn_key"
    )
    return [
        {
            "kind": kind,
            "app": turn["app"],
            "turn_id": turn["turn_id"],
            "label": "hallucinated" if turn["hallucinated"] else "faithful",
            "risk": turn["risk"],
            "reason": turn["reason"],
            "claim": _claim_at_issue(turn),
        }
        for kind, part in (("false_alarm", false_alarms), ("missed", missed))
        for turn in part.head(limit).iter_rows(named=True)
    ]


def _claim_at_issue(turn: Json) -> str | None:
    """The first claim that failed. A label does not say which one was missed, so a miss has all."""
    if turn["explanation"]:
        return str(turn["explanation"])
    claims = turn["claims"] or []
    failed = (claim["claim"] for claim in claims if claim["verdict"] != "supported")
    text: str | None = next(failed, " ".join(claim["claim"] for claim in claims) or turn["answer"])
    return text
