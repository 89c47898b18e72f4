"""The differences, intervals and verdicts, on made-up values."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from quality_pipeline.insights.comparisons.differences import Sample, difference
from quality_pipeline.insights.comparisons.metrics import Measured, comparable, compare_metrics
from quality_pipeline.insights.comparisons.topics import moved_topics
from quality_pipeline.scoring.scorer import Metric


def turns_of(is_b, topic=0, conversation=None, place=0, similarity=1.0):
    conversation = np.arange(len(is_b)) if conversation is None else conversation
    columns = {"is_b": is_b, "topic_id": topic, "conversation": conversation, "place": place}
    return pl.DataFrame(columns | {"similarity": similarity}).with_columns(
        is_split=False, whole_topic_id="topic_id"
    )


def measured(values, unit="score", version="v", **metric):
    rows = pl.DataFrame({"value": np.asarray(values, float), "version": version})
    return Measured(Metric("m", **metric), unit, rows.with_row_index("turn"))


def row_of(turns, values, **options):
    return compare_metrics(turns, [measured(values, **options)])[0]


def sides(a, b):
    return np.arange(a + b) >= a


def test_the_difference_and_its_error_are_those_of_the_regression():
    draw = np.random.default_rng(0)
    strata, conversations = draw.integers(4, size=3000), np.arange(3000) // 5
    is_b = (draw.random(600) < 0.4)[conversations]
    values = strata + 0.3 * is_b + draw.normal(size=600)[conversations] * (1 + is_b)
    found = difference(Sample(values, is_b, conversations, 0), strata)
    design = np.column_stack([is_b, np.eye(4)[strata]])
    weights = np.linalg.pinv(design)
    residuals = values - design @ weights @ values
    pulls = np.bincount(conversations, weights[0] * residuals)
    assert found.change == pytest.approx(weights[0] @ values)
    assert found.error == pytest.approx(np.linalg.norm(pulls), rel=0.01)


@settings(max_examples=40)
@given(st.lists(st.tuples(st.booleans(), *[st.integers(0, n) for n in (2, 6, 4)]), min_size=1))
def test_swapping_the_sides_mirrors_the_result(rows):
    is_b, topic, conversation, values = map(np.array, zip(*rows, strict=True))
    one, other = (row_of(turns_of(s, topic, conversation), values / 4) for s in (is_b, ~is_b))
    assert one["reason"] == other["reason"]
    if one["difference"] is not None:
        assert -1 <= one["low"] <= one["difference"] <= one["high"] <= 1
        assert (one["low"], one["a"]) == pytest.approx((-other["high"], other["b"]))
        assert (one["verdict"] == "unclear") == (one["low"] <= 0 <= one["high"])


@pytest.mark.parametrize("case", ["conversations", "small side", "noisy side", "tiny topics"])
def test_false_verdicts_are_rare(case):
    draw, false = np.random.default_rng(1), 0
    for _ in range(200):
        is_b, strata, conversations = sides(200, 200), np.zeros(400, int), np.arange(400)
        values = draw.normal(size=400)
        if case == "conversations":
            conversations //= 10
            values = values[conversations]
        elif case == "small side":
            is_b, values = sides(380, 20), (values > 1.5) * 1.0
        elif case == "noisy side":
            is_b = sides(380, 20)
            values *= 1 + 4 * is_b
        else:
            strata = conversations % 200
        found = difference(Sample(values, is_b, conversations, 0), strata)
        false += abs(found.change) > 2.05 * found.error
    assert false <= 16


def test_more_metrics_widen_each_interval_unless_they_never_vary():
    values, turns = np.random.default_rng(0).random(400), turns_of(sides(200, 200))
    alone, among_many, among_constants = (
        compare_metrics(turns, [measured(values), *others])[0]
        for others in ([], [measured(values)] * 9, [measured(values * 0)] * 9)
    )
    margins = [row["high"] - row["difference"] for row in (alone, among_many, among_constants)]
    assert margins == pytest.approx(np.array([1, 2.80 / 1.96, 1]) * margins[0], rel=0.01)


@pytest.mark.parametrize("by", ["topic", "place"])
@pytest.mark.parametrize(("change", "verdict"), [(0, "unclear"), (0.1, "better")])
def test_a_harder_mix_is_not_held_against_a_side(by, change, verdict):
    is_b, hard = sides(1000, 1000), np.arange(2000) % 10
    is_hard = np.where(is_b, hard < 8, hard < 2)
    values = 0.8 - 0.5 * is_hard + change * is_b + np.random.default_rng(0).normal(0, 0.05, 2000)
    row = row_of(turns_of(is_b, **{by: is_hard * 1}), values)
    assert (row["verdict"], row["raw_verdict"]) == (verdict, "worse")
    assert row["difference"] == pytest.approx(change, abs=0.01)


def test_rough_topics_leave_part_of_a_harder_mix_which_is_allowed_for():
    draw = np.random.default_rng(0)
    is_hard = draw.random(4000) < 0.5
    is_b, topic = (is_hard ^ (draw.random(4000) < wrong) for wrong in (0.25, 0.15))
    values = 0.9 - 0.4 * is_hard
    exact, rough = (row_of(turns_of(is_b, topic * 1, similarity=s), values) for s in (1.0, 0.7))
    assert (exact["verdict"], rough["verdict"], rough["reason"]) == ("worse", "unclear", "mix")
    assert rough["turns_needed"] is None
    balanced = draw.permutation(is_b)
    turns = turns_of(balanced, topic * 1, similarity=0.7)
    assert row_of(turns, values - 0.05 * balanced)["verdict"] == "worse"


def test_sides_that_share_few_topics_are_not_compared():
    is_b = sides(500, 500)
    row = row_of(turns_of(is_b, is_b ^ (np.arange(1000) % 50 == 0)), ~is_b)
    assert (row["verdict"], row["reason"], row["low"]) == ("unclear", "little_overlap", None)


def test_only_scores_of_one_version_meet():
    is_b, number = sides(300, 300), np.arange(600)
    apart = row_of(turns_of(is_b), is_b, version=np.where(is_b, "new", "old"))
    assert (apart["reason"], apart["difference"], apart["raw_a"]) == ("versions_differ", None, None)
    row = row_of(turns_of(is_b), number >= 200, version=np.where(number >= 200, "new", "old"))
    assert (row["version"], row["difference"], row["other_versions"]) == ("new", 0, 200)


def test_the_turns_that_are_asked_for_mostly_suffice():
    def row_at(size, draw):
        noise = draw.normal(0, 0.2, 2 * size) if draw else np.tile([-0.2, 0.2], size)
        return row_of(turns_of(is_b := sides(size, size)), 0.5 + 0.04 * is_b + noise)

    needed, draw = row_at(100, None)["turns_needed"], np.random.default_rng(0)
    assert needed == pytest.approx(2 * (2 * (2.8 * 0.2 / 0.04) ** 2 - 100), rel=0.05)
    assert 20 <= sum(row_at(100 + needed // 2, draw)["verdict"] == "better" for _ in range(30)) < 30
    same = row_of(turns_of(sides(5000, 5000)), np.ones(10_000))
    assert (same["reason"], same["turns_needed"]) == ("no_change", 0)


def test_equal_costs_and_two_long_conversations_prove_nothing():
    is_b = sides(333, 777)
    assert row_of(turns_of(is_b), [0.1 + 0.2] * 1110, unit="usd")["verdict"] == "unclear"
    row = row_of(turns_of(is_b, conversation=is_b * 1), is_b)
    assert row["verdict"] == "unclear"
    assert row["turns_needed"] > 0


def test_one_request_that_hung_does_not_hide_a_slower_side():
    is_b = sides(2000, 200)
    values = np.random.default_rng(0).normal(900, 100, 2200) + 400 * is_b
    values[0] = 3_600_000
    row = row_of(turns_of(is_b), values, unit="ms", higher_is_better=False)
    assert (row["verdict"], row["difference"]) == ("worse", pytest.approx(400, abs=25))


def test_topics_that_moved_are_listed_losses_first():
    is_b, topic = sides(600, 600), np.arange(1200) % 6
    values = 0.5 + is_b * np.array([0, 0.3, -0.2, 0, -0.4, 0])[topic]
    listed = moved_topics([comparable(turns_of(is_b, topic), measured(values))], 3)
    assert [(row["topic_id"], row["verdict"]) for row in listed] == [
        *((4, "worse"), (2, "worse"), (1, "better"))
    ]


@pytest.mark.parametrize("size", [4, 6, 8])
def test_a_large_but_unclear_difference_is_never_called_no_change(size):
    turns, noise = turns_of(is_b := sides(size, size)), np.tile([-1.0, 1.0], size)
    for change in np.arange(1, 5, 0.05):
        metrics = [measured(change * (is_b - 0.5) + noise, unit="usd")] * 20
        assert compare_metrics(turns, metrics)[0]["reason"] != "no_change", change
