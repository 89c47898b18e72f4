"""The judge against the labels that RAGTruth's annotators and BEGIN's raters gave."""

from statistics import fmean

import pytest

from quality_pipeline.scoring.backends.builtin import BuiltinJudge
from quality_pipeline.scoring.backends.builtin.model import shipped_weights
from quality_pipeline_tests.support import load_script, shared

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def script():
    return load_script("scripts/fit_builtin_judge.py")


@pytest.fixture(scope="module")
def turns(script):
    return script.read_labelled(shared("data/labelled"))


@pytest.fixture(scope="module")
def common(script, turns):
    return script.common_terms(turns)


@pytest.fixture(scope="module")
def examples(script, turns, common):
    return script.prepare(turns, common)


@pytest.fixture(scope="module")
def left_out(script, examples, common):
    scores = script.held_out(examples, [example.turn.dataset for example in examples], common)
    return lambda dataset: [score for score in scores if score.turn.dataset == dataset]


@pytest.mark.parametrize(
    ("dataset", "target"),
    [
        ("ragtruth_qa", 0.85),
        ("ragtruth_summary", 0.70),
        ("ragtruth_data2text", 0.65),
        ("begin_wow", 0.87),
    ],
)
def test_risk_ranks_a_set_that_was_not_fitted_on(script, left_out, dataset, target):
    scores = left_out(dataset)
    assert script.auroc([s.risk for s in scores], [s.turn.is_unfaithful for s in scores]) >= target


@pytest.mark.parametrize("dataset", ["ragtruth_qa", "begin_wow"])
def test_faithfulness_separates_rag_answers_that_were_not_fitted_on(left_out, dataset):
    scores = [score for score in left_out(dataset) if score.faithfulness is not None]
    faithful = fmean(s.faithfulness for s in scores if not s.turn.is_unfaithful)
    unfaithful = fmean(s.faithfulness for s in scores if s.turn.is_unfaithful)
    assert faithful >= 0.90
    assert faithful - unfaithful >= 0.15


def test_the_shipped_weights_are_what_the_script_fits(script, examples, common):
    fitted, shipped = script.fit(examples, common), shipped_weights()
    assert fitted.common_terms == shipped.common_terms
    assert fitted.claim == pytest.approx(shipped.claim, abs=1e-3)
    assert fitted.unsupported_above == pytest.approx(shipped.unsupported_above, abs=1e-2)


def test_the_script_scores_as_the_judge_does(script, examples):
    judge = BuiltinJudge()
    for score in script.score(examples[::20], shipped_weights()):
        assert judge.judge(score.turn.exchange).risk == pytest.approx(score.risk, abs=1e-6)


def test_auroc_counts_a_tie_as_half(script):
    assert script.auroc([0.1, 0.5, 0.5, 0.9], [False, False, True, True]) == 0.875
