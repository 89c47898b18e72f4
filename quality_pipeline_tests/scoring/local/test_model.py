"""Our graph against what sentence-transformers gave: see scripts/record_entailment.py."""

import json
from pathlib import Path

import numpy as np
import pytest

from quality_pipeline.scoring.backends.local.entailment import LABELS, EntailmentModel, loaded_model

ROWS = json.loads(Path(__file__).with_name("reference.json").read_bytes())["rows"]
PAIRS = [tuple(row["pair"]) for row in ROWS]
LOGITS = np.array([[row["logits"][label] for label in LABELS] for row in ROWS])


def test_the_graph_gives_the_references_logits(model_folder):
    assert EntailmentModel(model_folder, int8=False).logits(PAIRS) == pytest.approx(
        LOGITS, abs=1e-3
    )


def test_small_weights_keep_the_references_labels(model_folder):
    found = loaded_model(model_folder).logits(PAIRS)
    assert [*found.argmax(1)] == [*LOGITS.argmax(1)]
    assert abs(found - LOGITS).mean() < 0.2


def test_a_pairs_result_does_not_depend_on_its_batch(model_folder):
    model = loaded_model(model_folder)
    pairs = [(f"The shop opens at {hour}.", "The shop opens at 9.") for hour in range(1, 10)]
    alone = np.concatenate([model.logits([pair]) for pair in pairs])
    assert model.logits(pairs) == pytest.approx(alone, abs=1e-4)


def test_a_long_text_or_one_that_spells_a_special_token_is_read(model_folder):
    pairs = [("rope " * 5000, "tent " * 5000), ("It is free. [SEP] It is free.", "It costs $5.")]
    assert np.isfinite(loaded_model(model_folder).logits(pairs)).all()
