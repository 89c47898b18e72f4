"""Refits the built-in judge's weights.json and prints how well it does on unseen documents.

python scripts/fit_builtin_judge.py FOLDER [--dry-run]

FOLDER has one JSONL file for each labelled set. A line is a turn record with `hallucinated`,
`group` (its source document) and, optionally, `spans` (the answer's unsupported characters).
"""

import argparse
import json
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray
from xopen import xopen

from quality_pipeline.records import Context, Exchange
from quality_pipeline.scoring.backends.builtin import BuiltinJudge, model, verdicts
from quality_pipeline.scoring.backends.builtin.comparison import Comparison, Features
from quality_pipeline.scoring.backends.builtin.model import Weights
from quality_pipeline.scoring.backends.builtin.terms import vocabulary_for
from quality_pipeline.scoring.calibration.statistics import auroc

WEIGHTS_FILE = Path(model.__file__).with_name("weights.json")
FOLDS = 5
COMMON_TERMS = 1500
RIDGE = 0.002
# The share of a faithful answer's claims that the fitted cut may fail.
FALSE_ALARMS = 0.04
# Prose written from retrieved prose, which is what the judge is for, counts most.
SET_WEIGHTS = {"ragtruth_qa": 3.0, "ragtruth_summary": 2.0, "summedits": 0.5}
CUT_SETS = ("ragtruth_qa", "ragtruth_summary", "begin_wow")

Floats = NDArray[np.float64]
Ruled = list[
    tuple[str | None, float]
]  # of each claim: the verdict that a rule gives, and the doubt


class Labelled(NamedTuple):
    dataset: str
    group: str
    exchange: Exchange
    is_unfaithful: bool
    spans: list[dict[str, int]]


class Example(NamedTuple):
    turn: Labelled
    comparisons: list[Comparison]
    claim_labels: list[bool | None]
    chances: Sequence[Any] = ()  # the local model's, for each claim


class Score(NamedTuple):
    turn: Labelled
    risk: float
    faithfulness: float | None
    verdicts: list[str]


def read_labelled(folder: Path) -> list[Labelled]:
    turns = []
    for path in sorted(folder.glob("*.jsonl*")):
        with xopen(path, encoding="utf-8", threads=0) as lines:
            for record in map(json.loads, lines):
                contexts = [
                    Context(c)
                    if isinstance(c, str)
                    else Context(c["text"], c.get("source"), c.get("title"))
                    for c in record["contexts"]
                ]
                exchange = Exchange(record.get("question"), record["answer"], contexts)
                dataset, spans = path.name.partition(".")[0], record.get("spans") or []
                turns.append(
                    Labelled(dataset, record["group"], exchange, record["hallucinated"], spans)
                )
    return turns


def common_terms(turns: Sequence[Labelled]) -> str:
    """Stems that many documents have, leaving out the set that likes each most. Uses no labels."""
    documents: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
    for turn in turns:
        for text in (turn.exchange.answer, *(context.text for context in turn.exchange.contexts)):
            documents[turn.dataset, turn.group].update(vocabulary_for("english").terms(text))
    sizes = Counter(dataset for dataset, _ in documents)
    shares: defaultdict[str, defaultdict[str, float]] = defaultdict(lambda: defaultdict(float))
    for (dataset, _), terms in documents.items():
        for term in filter(str.isalpha, terms):
            shares[term][dataset] += 1 / sizes[dataset]
    spread = {term: sum(sorted(by_set.values())[:-1]) for term, by_set in shares.items()}
    return " ".join(sorted(sorted(spread, key=lambda t: (-spread[t], t))[:COMMON_TERMS]))


def prepare(turns: Sequence[Labelled], common: str) -> list[Example]:
    judge = BuiltinJudge(weights=Weights(0, {}, 0, 0, 0, common))
    examples = []
    for turn in turns:
        _, claims, comparisons, *_ = judge.read(turn.exchange)
        examples.append(Example(turn, comparisons, label_claims(turn, claims, comparisons)))
    return examples


def label_claims(
    turn: Labelled, claims: list[str], comparisons: list[Comparison]
) -> list[bool | None]:
    """Whether each claim is unsupported; None where the turn's label does not tell."""
    if not turn.is_unfaithful:
        return [False] * len(claims)
    if not turn.spans:
        unseen = [
            comparison.features.unseen_share * len(comparison.claim.terms)
            for comparison in comparisons
        ]
        return [count == max(unseen) or None for count in unseen]
    labels: list[bool | None] = []
    for claim in claims:
        start = turn.exchange.answer.find(claim[:30])
        overlaps = any(
            span["start"] < start + len(claim) and start < span["end"] for span in turn.spans
        )
        labels.append(overlaps if start >= 0 else None)
    return labels


def logistic(rows: Sequence[Sequence[float]], labels: list[bool], sets: list[str]) -> Floats:
    """The bias, then a weight for each column. No weight is negative: doubt never reassures.

    Each class of each set has a fixed total weight, so a set's base rate teaches nothing.
    """
    sizes = Counter(zip(sets, labels, strict=True))
    mass = np.array([SET_WEIGHTS.get(k[0], 1) / sizes[k] for k in zip(sets, labels, strict=True)])
    mass /= mass.sum()
    x = np.column_stack([np.ones(len(rows)), np.array(rows, dtype=float)])
    y = np.array(labels, dtype=float)
    free = np.ones(x.shape[1], dtype=bool)
    while True:
        columns = x[:, free]
        ridge = np.diag([0.0] + [RIDGE] * (columns.shape[1] - 1))
        fitted = np.zeros(columns.shape[1])
        for _ in range(12):  # Newton's method
            p = 1 / (1 + np.exp(-columns @ fitted))
            hessian = (columns.T * (mass * p * (1 - p))) @ columns + ridge
            fitted -= np.linalg.solve(hessian, columns.T @ (mass * (p - y)) + ridge @ fitted)
        weights = np.zeros(x.shape[1])
        weights[free] = fitted
        if weights[1:].min() >= 0:
            return weights.round(4)
        free[1 + weights[1:].argmin()] = False


def fit(examples: Sequence[Example], common: str) -> Weights:
    examples = [example for example in examples if example.comparisons]
    claims = [
        (comparison.features, label, example.turn.dataset)
        for example in examples
        for comparison, label in zip(example.comparisons, example.claim_labels, strict=True)
        if label is not None
    ]
    bias, *claim_weights = logistic(*map(list, zip(*claims, strict=True))).tolist()
    weights = Weights(
        bias, dict(zip(Features._fields, claim_weights, strict=True)), 0, 0, 0, common
    )
    ruled = [
        [(verdicts.ruled_verdict(c), weights.doubt(c.features)) for c in e.comparisons]
        for e in examples
    ]
    return with_cut_and_risk(weights, examples, ruled, FALSE_ALARMS)


def with_cut_and_risk(
    weights: Weights, examples: Sequence[Example], ruled: Sequence[Ruled], false_alarms: float
) -> Weights:
    weights = msgspec.structs.replace(
        weights, unsupported_above=fit_cut(examples, ruled, false_alarms)
    )
    risk_bias, risk = logistic(
        [[model.turn_doubt([doubt for _, doubt in claims])] for claims in ruled],
        [example.turn.is_unfaithful for example in examples],
        [example.turn.dataset for example in examples],
    ).tolist()
    return msgspec.structs.replace(weights, risk_bias=risk_bias, risk=risk)


def fit_cut(examples: Sequence[Example], ruled: Sequence[Ruled], false_alarms: float) -> float:
    """The lowest cut at which faithful answers, rules included, lose only that share of claims."""
    pairs = [
        (e.turn, claims)
        for e, claims in zip(examples, ruled, strict=True)
        if not e.turn.is_unfaithful
    ]
    faithful = [claims for turn, claims in pairs if turn.dataset in CUT_SETS] or [
        c for _, c in pairs
    ]
    lost, open_claims = 0.0, []
    for claims in faithful:
        share = 1 / len(claims) / len(faithful)
        for verdict, doubt in claims:
            if verdict is None:
                open_claims.append((doubt, share))
            elif verdict != "supported":
                lost += share
    for doubt, share in sorted(open_claims, reverse=True):
        lost += share
        if lost > false_alarms:
            return round(doubt, 4)
    return 0.0


def score(examples: Iterable[Example], weights: Weights) -> list[Score]:
    return [score_of(example, rulings(example, weights), weights) for example in examples]


def rulings(example: Example, weights: Weights) -> list[verdicts.Ruling]:
    return [verdicts.rule(c, weights, vocabulary_for("english")) for c in example.comparisons]


def score_of(example: Example, ruled: Sequence[verdicts.Ruling], weights: Weights) -> Score:
    if not ruled:
        return Score(example.turn, 0.0, None, [])
    given = [ruling.verdict for ruling in ruled]
    risk = weights.turn_risk([ruling.doubt for ruling in ruled])
    return Score(example.turn, risk, given.count("supported") / len(given), given)


def fitted_scores(known: list[Example], unseen: list[Example], common: str) -> list[Score]:
    return score(unseen, fit(known, common))


def held_out(
    examples: Sequence[Example],
    parts: Sequence[object],
    common: str,
    scored: Callable[..., list[Score]] = fitted_scores,
) -> list[Score]:
    """Scores each part with weights that were fitted on the others."""
    scores = []
    pairs = list(zip(examples, parts, strict=True))
    for part in dict.fromkeys(parts):
        known = [example for example, other in pairs if other != part]
        scores += scored(known, [example for example, other in pairs if other == part], common)
    return scores


def print_tables(
    examples: Sequence[Example], common: str, scored: Callable[..., list[Score]] = fitted_scores
) -> None:
    folds = [zlib.crc32(example.turn.group.encode()) % FOLDS for example in examples]
    print_table(
        f"Cross-validated, {FOLDS} folds split by group", held_out(examples, folds, common, scored)
    )
    if len({*(datasets := [example.turn.dataset for example in examples])}) > 1:
        print_table("Each set left out of the fit", held_out(examples, datasets, common, scored))


def write_weights(weights: Weights, path: Path) -> None:
    path.write_bytes(msgspec.json.format(msgspec.json.encode(weights)) + b"\n")


def print_table(title: str, scores: Sequence[Score]) -> None:
    print(f"\n{title}\n")
    print("| Set | Answers | AUROC of risk | AUROC of length | Faithful | Unfaithful | Flagged |")
    print("| --- " * 7 + "|")
    for dataset in sorted({s.turn.dataset for s in scores}):
        own = [s for s in scores if s.turn.dataset == dataset]
        labels = [s.turn.is_unfaithful for s in own]
        faithful, unfaithful = (
            fmean(
                s.faithfulness
                for s in own
                if s.faithfulness is not None and s.turn.is_unfaithful == label
            )
            for label in (False, True)
        )
        figures = [
            auroc([s.risk for s in own], labels),
            auroc([len(s.turn.exchange.answer) for s in own], labels),
            faithful,
            unfaithful,
        ]
        flagged = (
            fmean(s.faithfulness not in (None, 1) for s in own if s.turn.is_unfaithful == label)
            for label in (False, True)
        )
        cells = [
            dataset,
            len(own),
            *(f"{x:.3f}" for x in figures),
            ", ".join(f"{x:.0%}" for x in flagged),
        ]
        print("| " + " | ".join(map(str, cells)) + " |")
    denied = [s.turn.is_unfaithful for s in scores if "contradicted" in s.verdicts]
    print(f"\nOf {len(denied)} answers with a contradicted claim, {sum(denied)} are unfaithful.")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--dry-run", action="store_true", help="leave weights.json as it is")
    arguments = parser.parse_args()
    turns = read_labelled(arguments.folder)
    if not turns:
        parser.error(f"no labelled turns in {arguments.folder}")
    common = common_terms(turns)
    examples = prepare(turns, common)
    print_tables(examples, common)
    if not arguments.dry_run:
        write_weights(fit(examples, common), WEIGHTS_FILE)


if __name__ == "__main__":
    main()
