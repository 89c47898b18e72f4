"""The draw's order and the estimate, on made-up answers."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import hypergeom

from quality_pipeline.insights.audits import words
from quality_pipeline.insights.audits.estimate import Rate, estimate_rate
from quality_pipeline.insights.audits.sampling import in_drawn_order


def answers(risks, versions="v"):
    frame = pl.DataFrame({"risk": risks}, {"risk": pl.Float64}).with_row_index("turn_key")
    return frame.with_columns(judge_version=pl.Series([*versions]) if versions[1:] else pl.lit("v"))


@given(
    st.lists(st.tuples(st.sampled_from([0, 0.5, 1]), st.floats(-1, 1)), min_size=1, max_size=30),
    st.integers(0, 500_000),
)
def test_any_sample_gives_a_rate_within_its_interval(sample, others):
    labels, risks = zip(*sample, strict=True)
    rate = estimate_rate(labels, risks, len(sample) + others)
    assert 0 <= rate.low <= rate.estimate <= rate.high <= 1
    assert (rate.low < rate.high) == (0 < rate.more_to_halve <= others) == (others > 0)


def test_labels_on_every_answer_give_the_exact_rate():
    assert estimate_rate([1, 0, 0, 0], [0.3, 0.1, -0.1, -0.3], 4) == Rate(0.25, 0.25, 0.25, 4, 0)


@pytest.mark.parametrize(("labels", "population"), [(100, 300), (100, 10_000), (20, 1_000)])
def test_the_interval_covers_each_rate_though_the_judge_is_no_help(labels, population):
    found = range(labels + 1)
    rates = [estimate_rate(np.arange(labels) < k, np.zeros(labels), population) for k in found]
    for truth in (0.01, 0.02, 0.03, 0.04, 0.05, 0.1, 0.3, 0.5, 0.97):
        chances = hypergeom.pmf(found, population, round(truth * population), labels)
        assert chances @ [rate.low <= truth <= rate.high for rate in rates] >= 0.94, truth


def test_no_finding_in_a_hundred_labels_bounds_the_rate_near_four_percent():
    rate = estimate_rate(np.zeros(100), np.linspace(-0.4, 0.6, 100), 100_000)
    assert (rate.estimate, rate.low, round(rate.high, 2)) == (0, 0, 0.04)


def test_a_sample_that_is_too_risky_is_corrected_only_by_a_judge_that_helps():
    labels = np.arange(100) < 40
    right, wrong = labels - 0.3, 0.5 - labels  # the first says that 30% of all are bad
    plain = estimate_rate(labels, np.zeros(100), 10_000)
    helped = estimate_rate(labels, right, 10_000)
    assert helped.estimate == pytest.approx(0.3, abs=0.01)
    assert helped.high - helped.low < (plain.high - plain.low) / 2
    assert estimate_rate(labels, wrong, 10_000)[:3] == pytest.approx(plain[:3])


@pytest.mark.parametrize("population", [600, 100_000])
def test_the_labels_said_to_halve_the_interval_do_so(population):
    def of(count):
        return estimate_rate(np.arange(count) % 5 == 0, np.zeros(count), population)

    first = of(100)
    later = of(100 + first.more_to_halve)
    assert (later.high - later.low) / (first.high - first.low) == pytest.approx(0.5, abs=0.01)


def test_each_place_is_as_likely_to_hold_any_answer_and_each_round_spans_the_risks():
    population = answers([*np.linspace(0, 1, 47), None, None, None])
    orders = np.array([in_drawn_order(population, seed)["turn_key"] for seed in range(200)])
    assert (np.sort(orders) == np.arange(50)).all()
    assert np.abs(orders.mean(axis=0) - 24.5).max() < 3.5  # of a standard error of 1
    assert np.bincount(orders[:, :20].ravel()).min() > 55  # where 80 is due
    spread_at_random = np.arange(50).std() * np.sqrt((1 - 20 / 50) / 20)
    assert orders[:, :20].mean(axis=1).std() < 0.8 * spread_at_random


def test_risks_are_centred_for_each_judge_and_a_missing_one_is_no_score():
    drawn = in_drawn_order(answers([0.1, 0.3, 0.8, 1.0, None], "aabbb"), 0).sort("turn_key")
    assert drawn["centred_risk"].to_list() == pytest.approx([-0.1, 0.1, -0.1, 0.1, 0])


@pytest.mark.parametrize(
    ("rate", "start"),
    [
        (Rate(0.07, 0.05, 0.09, 120, 300), "7% of answers had an unsupported claim (5% to 9%), "),
        (Rate(0.004, 0.002, 0.007, 3000, 9), "0.4% of answers had an unsupported claim (0.2% to"),
        (Rate(0.25, 0.25, 0.25, 4, 0), "25% of answers had an unsupported claim (every answer"),
    ],
)
def test_the_sentence_rounds_no_figure_away(rate, start):
    assert words.true_rate(rate).startswith(start)
