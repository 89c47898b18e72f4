import pytest
from fastapi.testclient import TestClient

from quality_pipeline.monitor.figures import saved
from quality_pipeline.triage.posted_scores import post_score
from quality_pipeline.web.app import create_app
from quality_pipeline_tests.conversations.talk import CANCELLED, PUSHBACK, calls_of, messages, said
from quality_pipeline_tests.scoring.scorers.common import outcomes

DAY = 24 * 60


def traffic(days, is_bad, **second):
    for day in range(days):
        for number in range(60):
            name, labels = f"{day}-{number}", {"model": "ab"[number % 2]}
            yield said(f"{name}-1", name, day * DAY + number, **labels)
            changes = second if is_bad(day, number) else {}
            fields = {"question": "And on Sundays?"} | changes | labels
            yield said(f"{name}-2", name, day * DAY + number + 1, **fields)


@pytest.mark.parametrize("busy_day_turns", [1, saved.BUSY_DAY_TURNS])
def test_a_rise_names_its_slice_and_the_turns_that_show_it(bench, monkeypatch, busy_day_turns):
    monkeypatch.setattr(saved, "BUSY_DAY_TURNS", busy_day_turns)
    bench.run([*traffic(8, lambda day, n: day == 7 and n % 2, answer=CANCELLED)])
    (warning,) = bench.rows("from warnings where metric = 'unbacked_action'")
    assert warning["subject"] == "shop model=b metric=unbacked_action"
    assert "conversations in the 24 hours" in warning["detail"]
    assert {turn_id[-2:] for turn_id in warning["turn_ids"]} == {"-2"}


@pytest.mark.parametrize(
    ("error", "metric"), [("503", "provider_failure_rate"), ("KeyError: 'id'", "ended_unanswered")]
)
@pytest.mark.slow
def test_conversations_that_end_in_an_error_at_once_are_watched(bench, error, metric):
    records = [
        said(f"{day}-{n}", None, day * DAY + n, **({"error": error} if day == 7 and n % 2 else {}))
        for day in range(8)
        for n in range(60)
    ]
    bench.run(records)
    # An error of the provider's is told as such, and not again as the conversations' end.
    assert bench.values("select metric from warnings") == [(metric,)]


def test_a_rate_takes_a_limit(bench):
    bench.configure("[scorers.pushback]\nwarn_above = 0.1")
    bench.run([*traffic(1, lambda _, n: n % 2, question=PUSHBACK)])
    (warning,) = bench.rows("from warnings where rule = 'score_threshold'")
    assert (warning["metric"], "conversations" in warning["detail"]) == ("pushback", True)


def test_a_posted_score_waits_for_its_conversation_and_keeps_apart_from_turns(bench):
    client = TestClient(create_app(bench.directory), base_url="http://127.0.0.1")

    def post(**fields):
        return client.post("/api/scores", json={"name": "csat", "value": 1} | fields)

    assert post(conversation_id="s", value=0.2).json() == {"attached": False}
    bench.run(
        [said("s", "s", 1), said("b", "s", 2), said("c", "both", 3), said("d", "both", 3, app="x")]
    )
    assert (
        post(turn_id="s").json()
        == post(conversation_id="s", value=0.4).json()
        == {"attached": True}
    )
    bench.run()
    assert bench.values("select level, value from scores where metric = 'csat' order by 1") == [
        ("conversation", 0.4),
        ("turn", 1),
    ]
    assert bench.values("select n from daily_scores where metric = 'csat'") == [(1,), (1,)]
    refused = post(), post(turn_id="s", conversation_id="s"), post(conversation_id="both")
    assert all(400 <= reply.status_code < 500 for reply in refused)
    assert "these apps have that conversation" in refused[2].text


def test_a_posted_score_follows_a_conversation_that_an_earlier_call_renames(bench):
    first, second = calls_of("a", messages("Do you ship?", "We do.", "Where?", "Anywhere."))
    bench.run([second])
    post_score(bench.project, "turn:a/2", "csat", 0.5, level="conversation")
    bench.run([first])
    assert outcomes(bench, "csat") == {"turn:a/1": 0.5}


def test_a_transcripts_scores_are_of_the_conversation(bench):
    bench.run([{"id": "s", "scores": {"csat": 0.9}, "messages": messages("A?", "B.", "C?", "D.")}])
    assert outcomes(bench, "csat") == {"s": 0.9}
    post_score(bench.project, "s", "csat", 0.5, level="conversation")
    bench.run()
    assert outcomes(bench, "csat") == {"s": 0.5}
