import pytest

from quality_pipeline.records import Context, Turn
from quality_pipeline.triage.suggestions import suggested_behaviour, suggested_values
from quality_pipeline_tests.triage.shop import open_shop

RECORD = '{"item": "Ridgeway 2 tent", "usd": 74.95, "status": "cancelled", "store": "Mill Lane"}'


def answer(text):
    return Turn(question="Is my Ridgeway 2 tent in?", answer=text, contexts=[Context(RECORD)])


def judged(text, verdict="supported"):
    return [{"claim": text, "verdict": verdict}]


@pytest.mark.parametrize(
    ("good", "other", "values"),
    [
        ("We refund $74.95.", "The refund is $74.95.", ["$74.95"]),
        ("We refund $74.95.", "The refund is 74.95 USD.", ["74.95"]),
        ("The Ridgeway 2 tent is $74.95.", "Ridgeway 2 tent: 74.95", ["74.95"]),
        ("It was cancelled on day 5.", "It is cancelled, with 74.95 due.", ["cancelled"]),
        ("Mill Lane has your Ridgeway 2 tent.", "Ridgeway 2 tent, at Mill Lane.", ["Mill Lane"]),
        ("We refund $74.95.", "Money is coming.", ["$74.95"]),
        ("We refund $74.95.", None, ["$74.95"]),
    ],
)
def test_a_golden_asks_for_what_both_good_answers_say(good, other, values):
    found = suggested_values(answer(good), judged(good), other and answer(other))
    assert found == {"response_contains": values}


def test_a_regression_leaves_out_a_check_that_the_replay_fails_too():
    bad, fixed = "You get a $35 voucher.", "We refund $74.95 in 3 days."
    found = suggested_behaviour(answer(bad), judged(bad, "unsupported"), answer(fixed))
    assert found == {"must_not_say": ["You get a $35 voucher"]}


def test_the_command_warns_of_an_invented_golden_and_says_which_answer_passes(bench):
    open_shop(bench)
    for version, is_invented in (("v2", True), ("v1", False)):
        bench.quality("replay", "bad", "--prompt-version", version)
        told = bench.quality("promote", "bad", "--to", "golden", "--preview").err
        assert ("contexts do not support" in told) == is_invented
    assert "response_contains '30': original failed, replay passed" in told
