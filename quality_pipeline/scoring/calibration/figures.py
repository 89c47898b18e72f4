"""Figures from judged, labelled turns."""

import numpy as np
import polars as pl

from quality_pipeline.records import Json
from quality_pipeline.scoring.calibration.intervals import Bootstrap
from quality_pipeline.scoring.calibration.statistics import (
    Codes,
    Flags,
    auroc_of,
    balanced_accuracy_of,
    difference_of,
    kappa_of,
    share_of,
)
from quality_pipeline.scoring.calibration.thresholds import best_threshold, held_out_calls

FEWEST_GROUPS_FOR_A_WINNER = 10  # in each class


def judge_figures(turns: pl.DataFrame) -> Json:
    labels, groups = _labels_and_groups(turns)
    risk, calls, length = (turns[name].to_numpy() for name in ("risk", "flagged", "length"))
    estimate = Bootstrap(groups, labels).estimate
    has_both = 0 < labels.sum() < len(labels)

    def call_figures(prefix: str, made: Flags | None) -> Json:
        accuracy = kappa = None
        if made is not None and has_both:
            accuracy, kappa = balanced_accuracy_of(made, labels), kappa_of(made, labels)
        return estimate(f"{prefix}balanced_accuracy", accuracy) | estimate(
            f"{prefix}kappa", kappa, floor=-1
        )

    return {
        "turns": turns.height,
        "hallucinated": int(labels.sum()),
        "groups": turns["group"].n_unique(),
        **estimate("auroc", auroc_of(risk, labels)),
        **call_figures("", calls),
        **estimate("baseline_auroc", auroc_of(length, labels)),
        **call_figures("baseline_", held_out_calls(length, labels, groups)),
        "threshold": best_threshold(risk, labels),
        **call_figures("threshold_", held_out_calls(risk, labels, groups)),
        "faithfulness_of_faithful": turns["value"].filter(~labels).mean(),
        "faithfulness_of_hallucinated": turns["value"].filter(labels).mean(),
    }


def comparison_figures(judged: dict[str, pl.DataFrame]) -> Json:
    """Two judges' outcomes on the same turns, in the same order."""
    (name, first), (other_name, second) = judged.items()
    labels, groups = _labels_and_groups(first)
    bootstrap = Bootstrap(groups, labels)
    aurocs = (auroc_of(turns["risk"].to_numpy(), labels) for turns in (first, second))
    difference = bootstrap.estimate("auroc_difference", difference_of(*aurocs), floor=-1)
    winner = None
    if bootstrap.rarer_groups >= FEWEST_GROUPS_FOR_A_WINNER:
        if difference["auroc_difference_low"] > 0:
            winner = name
        elif difference["auroc_difference_high"] < 0:
            winner = other_name
    calls, other_calls = first["flagged"].to_numpy(), second["flagged"].to_numpy()
    return {
        "judge": name,
        "against": other_name,
        "turns": first.height,
        **difference,
        **bootstrap.estimate("agreement", share_of(calls == other_calls)),
        **bootstrap.estimate("agreement_kappa", kappa_of(calls, other_calls), floor=-1),
        "winner": winner,
    }


def _labels_and_groups(turns: pl.DataFrame) -> tuple[Flags, Codes]:
    groups = turns["group"].rank("dense").to_numpy().astype(np.intp) - 1
    return turns["hallucinated"].to_numpy(), groups
