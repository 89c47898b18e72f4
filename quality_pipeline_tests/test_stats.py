import random
from math import comb

import pytest
from scipy.stats import binom

from quality_pipeline.stats import chance_of_count, plus_four


def test_scores_of_zero_or_one_give_the_plus_four_interval():
    # 8 of 10 become 10 of 14: 0.714 ± 1.96 · sqrt(0.714 · 0.286 / 14).
    assert plus_four(10, 8, 8) == pytest.approx((0.8, 0.47765, 0.95093, 10), abs=1e-5)


@pytest.mark.parametrize("size", [5, 20, 60])
def test_the_interval_covers_small_samples_that_are_nearly_all_one(size):
    draw = random.Random(size)
    population = [1.0] * 92 + [0.75] * 3 + [0.5] * 3 + [0.0] * 2
    truth = sum(population) / len(population)
    covered = 0
    for _ in range(2000):
        scores = draw.choices(population, k=size)
        found = plus_four(size, sum(scores), sum(score**2 for score in scores))
        covered += found.low <= truth <= found.high
    assert covered / 2000 >= 0.95


@pytest.mark.parametrize("rate", [0, 0.05, 0.5, 0.97, 1])
def test_the_chance_of_a_count_is_the_binomial_tail(rate):
    terms = [comb(60, k) * rate**k * (1 - rate) ** (60 - k) for k in range(61)]
    found = [chance_of_count(count, 60, rate) for count in range(62)]
    assert found == pytest.approx([sum(terms[count:]) for count in range(62)], abs=1e-12)


@pytest.mark.parametrize("trials", [1, 7, 300, 500_000])
@pytest.mark.parametrize("rate", [0, 1e-6, 0.1, 0.5, 0.97, 1])
def test_the_chance_of_a_count_is_that_of_scipy(trials, rate):
    mean = round(trials * rate)
    for count in {0, 1, mean // 2, mean, mean + 1, mean + 40, mean + 700, trials, trials + 1}:
        wanted = binom.sf(count - 1, trials, rate)
        assert chance_of_count(count, trials, rate) == pytest.approx(wanted, rel=1e-7, abs=1e-300)
