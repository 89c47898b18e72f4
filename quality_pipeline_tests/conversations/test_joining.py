import random
import time
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from quality_pipeline.api.inputs import read_turns
from quality_pipeline.config import Settings
from quality_pipeline.extract.conversations.rows import conversations_among
from quality_pipeline.pipeline import days_behind
from quality_pipeline.progress import Progress
from quality_pipeline.warehouse.catalogue import JUDGED_SCORES
from quality_pipeline_tests.conversations.talk import (
    CANCELLED,
    PUSHBACK,
    at,
    calls_of,
    joined,
    messages,
    said,
)
from quality_pipeline_tests.support import load_script, shared

HELLO = ("Hi", "Hello! How can I help?")
MIDNIGHT = 14 * 60
COUNTS = "select (select count(*) from conversations), count(*), count(error) from tool_calls"


def in_memory(records):
    (turns,) = read_turns(records, Settings(), Progress()).turns
    rows = conversations_among(turns, Settings()).drop_nulls("position").sort("position")
    return sorted(rows.group_by("conversation_key").agg("turn_id")["turn_id"].to_list())


def test_turns_join_by_app_and_session(bench):
    bench.run(
        [
            said("b", "s", 2, cost_usd=0.5),
            said("a", "s", 1, cost_usd=0.25, model="first"),
            said("c", "s", 3, app="bank"),
            said("alone", None, 4),
        ]
    )
    assert joined(bench) == [["a", "b"], ["alone"], ["c"]]
    columns = "conversation_id, app, turns, cost_usd, model, is_closed, ended_at - started_at"
    rows = bench.values(f"select {columns} from conversations order by all")
    assert [(*row[:-1], row[-1].seconds) for row in rows] == [
        ("s", "bank", 1, None, None, True, 0),
        ("s", "shop", 2, 0.75, "first", True, 60),
        ("turn:alone", "shop", 1, None, None, True, 0),
    ]


@pytest.mark.slow
def test_a_late_turn_on_another_day_reworks_only_its_conversation(bench):
    others = [said(f"o{n}", f"other{n}", n) for n in range(5)]
    bench.run([said("a", "s", MIDNIGHT - 1), *others])
    bench.drop([said("b", "s", MIDNIGHT + 30 * 24 * 60, PUSHBACK)])
    assert bench.quality("run").status == 0
    assert days_behind(bench.project) == []
    assert bench.values("select day::text, turns, signals from conversations where turns > 1") == [
        ("2026-03-02", 2, ["pushback"])
    ]
    assert bench.values(
        "select n, round(mean * n) from daily_scores where metric = 'pushback'"
    ) == [(6, 1)]
    assert bench.run([said("c", "s", 5)]).counts["conversations"] == 1
    assert ["c", "a", "b"] in joined(bench)
    assert bench.value("select count(*) from scores where metric = 'pushback'") == 6


@pytest.mark.slow
def test_an_earlier_turn_moves_the_conversation_and_its_scores_to_its_day(bench):
    bench.run([said("b", "s", MIDNIGHT + 1)])
    bench.run([said("a", "s", MIDNIGHT - 1)])
    assert bench.values("select day::text, n from daily_scores where metric = 'pushback'") == [
        ("2026-03-02", 1)
    ]


@pytest.mark.slow
def test_a_revision_may_move_a_turn_to_another_session(bench):
    bench.run([said("a", "s", 1), said("b", "s", 2), said("c", "t", 3)])
    bench.run([said("a", "t", 1)])
    assert joined(bench) == [["a", "c"], ["b"]]
    assert bench.values("select subject_id from scores where metric = 'pushback' order by 1") == [
        ("s",),
        ("t",),
    ]


@pytest.mark.slow
def test_it_counts_once_it_has_been_quiet_and_no_longer_when_it_reopens(bench):
    bench.run([said("old", "s", 0, answer="I don't know.")])
    state = (
        "select is_closed, signals, (select count(*) from daily_scores where scorer = 'signals')"
    )
    assert bench.values(f"{state} from conversations") == [(True, ["ended_unanswered"], 7)]
    now = datetime.now(UTC).isoformat()
    bench.run([said("new", "s", 0, "And on Sundays?", "I don't know.", time=now)])
    assert bench.values(f"{state} from conversations") == [(False, [], 0)]
    assert bench.values("from conversation_signals") == []
    assert days_behind(bench.project) == []  # an open conversation is no pending work
    assert [*map(str, days_behind(bench.project, time.time() + 3600))] == ["2026-03-02"]


@pytest.mark.slow
def test_a_run_after_the_quiet_time_closes_it(bench):
    bench.configure("[conversations]\nquiet_minutes = 0.05")
    bench.run([said("a", "s", 0, time=datetime.now(UTC).isoformat())])
    for mark in bench.project.open(JUDGED_SCORES).marks.values():
        time.sleep(max((mark.wake_at or 0) - time.time(), 0))
    bench.run()
    assert bench.value("select n from daily_scores where metric = 'pushback'") == 1


def test_a_logged_outcome_closes_it_and_is_a_metric(bench):
    now = datetime.now(UTC).isoformat()
    bench.run([said("a", "s", 0, time=now, outcome="Resolved"), said("b", "t", 0, outcome="won")])
    assert bench.values(
        "select outcome, outcome_source, is_closed from conversations order by 1"
    ) == [
        ("resolved", "log", True),
        (None, None, True),
    ]
    assert bench.values("select n, mean from daily_scores where metric = 'outcome_resolved'") == [
        (1, 1)
    ]


@pytest.mark.parametrize("minutes", [1, None], ids=["dated", "undated"])
def test_two_people_who_open_alike_stay_apart(minutes):
    ann = calls_of(
        "ann", messages(*HELLO, "Do you ship?", "We do.", "Where?", "Anywhere."), minutes
    )
    bob = calls_of("bob", messages(*HELLO, "Refund?", "In a week."), minutes and minutes + 0.05)
    found = in_memory([*ann, *bob, *calls_of("cy", messages(*HELLO), minutes and 60)])
    assert sorted(ids[1:] for ids in found) == [[], ["ann/2", "ann/3"], ["bob/2"]]


def test_strangers_do_not_share_an_opening_that_was_logged_once():
    ann = calls_of("ann", messages(*HELLO, "Do you ship?", "We do."))
    bob = calls_of("bob", messages(*HELLO, "Refund?", "In a week."), 5)
    assert in_memory([*ann, bob[1]]) == [["ann/1", "ann/2"], ["bob/2"]]


def test_a_user_id_settles_whose_opening_it_is():
    ann = calls_of("ann", messages(*HELLO, "Do you ship?", "We do."), user_id="ann")
    bob = calls_of("bob", messages(*HELLO), 0.1, user_id="bob")
    assert in_memory([*ann, *bob]) == [["ann/1", "ann/2"], ["bob/1"]]


LONG = messages(*(f"{word} {n}" for n in range(8) for word in ("Question", "Answer")))
ALL = [f"a/{n}" for n in range(1, 9)]


@pytest.mark.parametrize("window", [3, 5, 11])
def test_an_app_may_send_only_the_end_of_the_history(window):
    assert in_memory(calls_of("a", LONG, window=window)) == [ALL]


def test_a_sampled_log_is_joined_over_its_gaps():
    assert in_memory(calls_of("a", LONG)[1::2]) == [ALL[1::2]]


@pytest.mark.parametrize("window", [None, 5])
def test_the_same_exchange_again_and_again_is_one_conversation(window):
    assert in_memory(calls_of("a", messages(*["Go on", "OK"] * 8), window=window)) == [ALL]


def test_a_retry_and_a_second_try_at_an_answer_stay_in_their_conversation():
    first, second, third = calls_of("a", LONG[:6])
    failed = first | {"id": "failed", "time": at(0), "status": 503, "response": {"error": "busy"}}
    other = calls_of("again", [*LONG[:3], {"role": "assistant", "content": "Other"}], 0.05)[1]
    assert in_memory([failed, first, second, other, third]) == [
        ["failed", "a/1", "a/2", "again/2", "a/3"]
    ]


def test_a_call_may_continue_one_that_has_a_session(bench):
    first, *later = calls_of("a", LONG[:6])
    bench.run(later)
    bench.run([first | {"session_id": "s"}])
    assert bench.values("select conversation_id, turns from conversations") == [("s", 3)]


def test_a_call_counts_once_whether_or_not_a_reply_follows_it(bench):
    spoken = messages(
        "Cancel B7", ("get", "{}"), ("cancel", "Error: locked"), CANCELLED, "A person!"
    )
    *answered, last = calls_of("a", [*spoken, *messages(("transfer_to_human", "ok"))], cost_usd=1)
    bench.run([*answered[:2], last])
    bench.run(answered[2:])
    assert bench.values("select tool, error from tool_calls order by time, number") == [
        ("get", None),
        ("cancel", "Error: locked"),
        ("transfer_to_human", None),
    ]
    assert bench.values("select conversation_id, turns, cost_usd from conversations") == [
        ("turn:a/3", 1, 4)
    ]
    signals = dict(bench.values("select signal, turn_id from conversation_signals"))
    assert (signals["unbacked_action"], signals["handed_off"]) == ("a/3", "a/4")


def test_a_first_turn_is_read_with_the_history_that_it_logged(bench):
    done = messages("Cancel B7", ("cancel_booking", "{}"), CANCELLED, "Is it done?", CANCELLED)
    told = messages("When do you open?", "At nine.", PUSHBACK, "At ten.")
    bench.run([calls_of("done", done)[-1], calls_of("told", told)[-1]])
    assert bench.values("select turn_id, signal from conversation_signals") == [
        ("told/2", "pushback")
    ]


@settings(max_examples=25)
@given(
    st.lists(st.lists(st.sampled_from("ab"), min_size=1, max_size=6), min_size=1, max_size=5),
    st.randoms(),
)
def test_people_who_talk_alike_each_keep_their_conversation_in_any_order(scripts, chance):
    people = [
        calls_of(f"p{n}", messages(*(t for word in script for t in (word, f"Re {word}"))), 5 * n)
        for n, script in enumerate(scripts)
    ]
    records = [record for calls in people for record in calls]
    chance.shuffle(records)
    assert in_memory(records) == [[record["id"] for record in calls] for calls in people]


@pytest.mark.slow
def test_the_agent_runs_need_no_converter(bench):
    bench.run(paths=[shared("data/agents")])
    assert bench.values(COUNTS) == [(50, 282, 17)]


@pytest.mark.slow
@pytest.mark.parametrize("is_dated", [True, False], ids=["dated", "undated"])
def test_their_gateway_events_shuffled_over_two_runs_give_the_same(bench, is_dated):
    traffic = load_script("benchmarks/judge_traffic.py")
    runs = traffic.read_records(shared(traffic.AGENTS))
    people = [
        calls_of(r["id"], r["messages"], n * 40 if is_dated else None) for n, r in enumerate(runs)
    ]
    records = [record for calls in people for record in calls]
    random.Random(0).shuffle(records)
    bench.configure("[judge]\nenabled = false")
    bench.run(records[::2])
    bench.run(records[1::2])
    replies = (
        [c["id"] for c in calls if not c["response"]["choices"][0]["message"].get("tool_calls")]
        for calls in people
    )
    assert (joined(bench), bench.values(COUNTS)) == (sorted(replies), [(50, 282, 17)])


@pytest.mark.parametrize("time", [{}, {"time": at(0)}], ids=["undated", "one time"])
def test_histories_order_a_session_whose_times_do_not(bench, time):
    spoken = messages("Cancel", ("get", "{}"), "Sure?", "Yes", "Done.", "Help", ("transfer", "ok"))
    records = calls_of("a", spoken, None, session_id="s", **time)
    bench.run(records[::-2])
    bench.run(records[-2::-2])
    assert (joined(bench), bench.values(COUNTS)) == ([["a/2", "a/3"]], [(1, 2, 0)])


@pytest.mark.parametrize(
    "reply",
    [{"content": "<think>Hm.</think>It is."}, {"content": None, "refusal": "I can't help."}],
    ids=["reasoning", "refusal"],
)
def test_a_reply_is_known_in_the_form_in_which_an_app_sends_it_back(reply):
    spoken = [LONG[0], {"role": "assistant"} | reply, *LONG[2:4]]
    assert in_memory(calls_of("a", spoken)) == [ALL[:2]]


def test_text_that_an_app_adds_to_a_result_starts_no_conversation(bench):
    used = {"type": "tool_use", "id": "t", "name": "get", "input": {}}
    result = [{"type": "tool_result", "tool_use_id": "t"}, {"type": "text", "text": "Be brief."}]
    spoken = [
        LONG[0],
        {"role": "assistant", "content": [used]},
        {"role": "user", "content": result},
    ]
    bench.run(
        [
            {"id": n, "time": at(n), "request": {"messages": spoken[:n]}, "response": response}
            for n, block in ((1, used), (3, {"type": "text", "text": "Here."}))
            for response in [{"type": "message", "content": [block], "stop_reason": "end_turn"}]
        ]
    )
    assert bench.values(COUNTS) == [(1, 1, 0)]


@pytest.mark.parametrize("is_transcript", [True, False])
def test_what_the_bot_says_beside_a_call_is_kept_and_read(bench, is_transcript):
    spoken = messages("Cancel B7", ("get_booking", "{}"), "It cost $5.", "Thanks", "Bye.")
    spoken[1]["content"] = remark = "I have cancelled your booking. Let me check the refund."
    bench.run(
        [{"id": "s", "messages": spoken}]
        if is_transcript
        else calls_of("a", spoken, session_id="s")
    )
    assert bench.values("select remarks from extracted_turns where is_synthesis order by time") == [
        ([remark],),
        ([],),
    ]
    assert bench.value("select signals from conversations") == ["unbacked_action"]
    assert remark in bench.quality("conversations", "s").out


def test_a_write_that_says_it_failed_is_an_error_and_a_state_that_is_read_is_none(bench):
    calls = ("get_payment", '{"status": "failed"}'), ("cancel_order", '{"success": false}')
    bench.run([{"id": "s", "messages": messages("Cancel", *calls, "I could not.")}])
    assert bench.values("select error from tool_calls order by number") == [(None,), (calls[1][1],)]
