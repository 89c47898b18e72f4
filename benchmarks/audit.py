"""How often an audit's interval holds the true rate, and how many plain labels its 100 are worth.

Usage: python benchmarks/audit.py

Each labelled set goes through `quality run`, with the built-in judge. A trial draws answers as
`quality audit draw --seed N` does, gives them the set's own labels, and estimates the rate. The
truth is the rate among all of the set's answers.

Coverage is of 1,000 trials. A 3% rate is made in two ways: by dropping hallucinated answers, which
leaves few, and by resampling 5,000 answers, which leaves the finite population no part.

Worth is by mean squared error in 10,000 trials, against the exact error of the mean of labels that
are drawn at random without replacement. `worth` is 100 times the ratio of the two errors at 100
labels, and so holds for a period of any size. `matched by` is how many plain labels of this very
set reach the audit's error. It is lower, since more labels also use up more of a small set.
"""

import json
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from common import SHARED, cost_of_quality
from xopen import xopen

from quality_pipeline.insights.audits.drawing import answers_of
from quality_pipeline.insights.audits.estimate import estimate_rate
from quality_pipeline.insights.audits.sampling import in_drawn_order
from quality_pipeline.reports.browsing import Filters, extent
from quality_pipeline.warehouse.project import Project

LABELS, FEW_LABELS = 100, 20
TRIALS, ERROR_TRIALS = 1_000, 10_000
RARE, LARGE = 0.03, 5_000


def judged_answers(path: Path) -> pl.DataFrame:
    with xopen(path, "rb", threads=0) as lines:
        truth = {turn["id"]: float(turn["hallucinated"]) for turn in map(json.loads, lines)}
    with tempfile.TemporaryDirectory() as folder:
        cost_of_quality("run", path, "--project", folder)
        project = Project(Path(folder))
        answers = answers_of(project, extent(project, Filters()).days, {})
    return answers.with_columns(label=pl.col("turn_id").replace_strict(truth)).sort("turn_key")


def trials(answers: pl.DataFrame, labels: int, count: int) -> np.ndarray:
    """A row of the estimate and its two ends for each trial."""
    samples = (in_drawn_order(answers, seed).head(labels) for seed in range(count))
    rates = (estimate_rate(s["label"], s["centred_risk"], answers.height) for s in samples)
    return np.array([rate[:3] for rate in rates])


def coverage(answers: pl.DataFrame, labels: int = LABELS) -> str:
    _, low, high = trials(answers, labels, TRIALS).T
    truth = answers["label"].to_numpy().mean()
    return f"{((low <= truth) & (truth <= high)).mean():.1%} ({(high - low).mean():.3f})"


def measure(path: Path) -> dict[str, object]:
    answers = judged_answers(path)
    values, count = answers["label"].to_numpy(), answers.height
    error = ((trials(answers, LABELS, ERROR_TRIALS)[:, 0] - values.mean()) ** 2).mean()
    good, bad = answers.filter(label=0), answers.filter(label=1)
    thinned = pl.concat([good, bad.sample(round(good.height * RARE / (1 - RARE)), seed=0)])
    shares = (good, 1 - RARE), (bad, RARE)
    large = pl.concat(
        part.sample(round(LARGE * share), with_replacement=True, seed=0) for part, share in shares
    )
    return {
        "set": path.name.partition(".")[0],
        "answers": count,
        "rate": f"{values.mean():.1%}",
        "coverage (width)": coverage(answers),
        "3%, thinned": coverage(thinned),
        "3%, resampled": coverage(large),
        f"{FEW_LABELS} labels": coverage(answers, FEW_LABELS),
        "worth": round(LABELS * values.var(ddof=1) * (1 / LABELS - 1 / count) / error),
        "matched by": round(1 / (error / values.var(ddof=1) + 1 / count)),
    }


def main() -> None:
    rows = [measure(path) for path in sorted((SHARED / "data/labelled").glob("*.jsonl*"))]
    with pl.Config(tbl_cols=-1, tbl_width_chars=160, tbl_hide_column_data_types=True):
        print(pl.DataFrame(rows))


if __name__ == "__main__":
    main()
