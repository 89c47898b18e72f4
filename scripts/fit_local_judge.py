"""Refits the local judge's weights.json and prints how well it does on unseen documents.

python scripts/fit_local_judge.py FOLDER [--dry-run]

FOLDER is as for fit_builtin_judge.py, which must be run first. The model reads about 10,000
claims, which takes five minutes on two cores.
"""

import argparse
from collections.abc import Iterator, Sequence
from pathlib import Path

import fit_builtin_judge as lexical
from fit_builtin_judge import Example, Labelled, Score

from quality_pipeline.config import JudgeSettings
from quality_pipeline.progress import EchoingProgress
from quality_pipeline.scoring.backends.builtin import BuiltinJudge
from quality_pipeline.scoring.backends.builtin.comparison import Comparison
from quality_pipeline.scoring.backends.builtin.model import Weights, shipped_weights
from quality_pipeline.scoring.backends.builtin.verdicts import Ruling
from quality_pipeline.scoring.backends.local import blend
from quality_pipeline.scoring.backends.local.model_files import open_model
from quality_pipeline.scoring.backends.local.premises import pairs_of

WEIGHTS_FILE = Path(blend.__file__).with_name("weights.json")
FALSE_ALARMS = 0.03  # the share of a faithful answer's claims that may fail


def prepare(turns: Sequence[Labelled], common: str) -> list[Example]:
    judge = BuiltinJudge()
    asked = [pairs_of(judge.read(turn.exchange)) for turn in turns]
    pairs = [*{pair: None for of_turn in asked for pair in of_turn if pair}]
    logits = open_model(JudgeSettings().local_model, Path(), EchoingProgress()).logits(pairs)
    chances = {pair: blend.chances_of(*row) for pair, row in zip(pairs, logits, strict=True)}
    return [
        example._replace(chances=[*map(chances.get, of_turn)])
        for example, of_turn in zip(lexical.prepare(turns, common), asked, strict=True)
    ]


def claims_of(
    example: Example, words: Weights
) -> Iterator[tuple[Comparison, Ruling, blend.Chances | None]]:
    return zip(example.comparisons, lexical.rulings(example, words), example.chances, strict=True)


def fit(examples: Sequence[Example], words: Weights) -> Weights:
    """`words` are the built-in judge's weights."""
    examples = [example for example in examples if example.comparisons]
    read = [[*claims_of(example, words)] for example in examples]
    rows = [
        (blend.features(ruling, chances), label, example.turn.dataset)
        for example, claims in zip(examples, read, strict=True)
        for (_, ruling, chances), label in zip(claims, example.claim_labels, strict=True)
        if chances and label is not None
    ]
    bias, *fitted = lexical.logistic(*map(list, zip(*rows, strict=True))).tolist()
    weights = Weights(bias, dict(zip(blend.Features._fields, fitted, strict=True)), 0, 0, 0, "")
    ruled = [
        [
            (
                blend.ruled_verdict(comparison, chances),
                weights.doubt(blend.features(ruling, chances)),
            )
            if chances
            else (ruling.verdict, ruling.doubt)
            for comparison, ruling, chances in claims
        ]
        for claims in read
    ]
    return lexical.with_cut_and_risk(weights, examples, ruled, FALSE_ALARMS)


def fitted_scores(known: list[Example], unseen: list[Example], common: str) -> list[Score]:
    weights = fit(known, words := lexical.fit(known, common))
    return [
        lexical.score_of(e, [blend.rule(*claim, weights) for claim in claims_of(e, words)], weights)
        for e in unseen
    ]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--dry-run", action="store_true", help="leave weights.json as it is")
    arguments = parser.parse_args()
    if not (turns := lexical.read_labelled(arguments.folder)):
        parser.error(f"no labelled turns in {arguments.folder}")
    words = shipped_weights()
    examples = prepare(turns, words.common_terms)
    lexical.print_tables(examples, words.common_terms, fitted_scores)
    if not arguments.dry_run:
        lexical.write_weights(fit(examples, words), WEIGHTS_FILE)


if __name__ == "__main__":
    main()
