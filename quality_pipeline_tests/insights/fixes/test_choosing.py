import random
from datetime import date, timedelta

import pytest

from quality_pipeline.insights.excess import bad_rate, topic_standings, trend
from quality_pipeline.insights.fixes import choose_fixes
from quality_pipeline_tests.insights.fixes.frames import background, frame, some


def lines(rows):
    return [(f.kind, f.topic_id, f.source, f.cause) for f in choose_fixes(frame(rows), 5)]


def test_topics_are_ranked_by_bad_turns_beyond_the_apps_rate():
    small, large = some(12, 1, "retrieval"), some(30, 2, "tool") + some(70, 2)
    turns = frame(background() + small + large + some(88))
    first, second = choose_fixes(turns, 5)
    rate = (40 + 12 + 30) / 1200  # turns with no topic count too
    assert (first.topic_id, first.cause, first.excess) == (
        2,
        "tool",
        pytest.approx(30 - 100 * rate),
    )
    assert (second.topic_id, second.excess) == (1, pytest.approx(12 - 12 * rate))
    assert choose_fixes(turns, 1) == [first]


def test_a_small_topic_is_not_listed_by_luck():
    assert lines(background(bad=1) + some(5, 1, "retrieval") + some(40, 1)) == []
    assert lines(background(bad=0) + some(3, 1, "retrieval")) == []


def test_one_bad_conversation_is_no_bad_topic():
    assert lines(background() + some(30, 1, "tool", conversation=7)) == []
    assert lines(background() + some(30, 1, "tool")) == [("topic", 1, None, "tool")]


def test_one_angry_user_makes_no_line_but_a_shared_user_id_does():
    topic = some(40, 1, sources=["a.md"]) + some(2, 1, "generation", sources=["a.md"])
    angry = some(90, 1, "unclear", problem="rated_down", sources=["a.md"], person=7)
    assert lines(background() + topic + angry) == []
    assert lines(background(person=7) + topic + angry) == [("topic", 1, "a.md", "unclear")]


@pytest.mark.parametrize("longest", [1, 12])
def test_even_traffic_stays_quiet_though_conversations_fail_as_a_whole(longest):
    draw, called_out = random.Random(longest), 0
    for _ in range(20):
        rows = []
        for conversation in range(1200 // (1 + longest)):
            cause = "generation" if draw.random() < 0.1 else None
            length = draw.randint(1, longest)
            rows += some(length, draw.randrange(25), cause, conversation=conversation)
        called_out += topic_standings(frame(rows))["stands_out"].any()
    assert called_out <= 1


def test_each_app_is_held_to_its_own_rate():
    rough = some(20, 1, "tool", app="agent") + some(20, 2, "tool", app="agent")
    rough += some(20, 1, app="agent") + some(20, 2, app="agent")
    assert lines(background() + rough) == [("cause", None, None, "tool")]


def test_a_lines_cause_is_the_one_behind_its_excess():
    topic = some(60, 1, "generation") + some(50, 1, "tool") + some(90, 1)
    assert ("topic", 1, None, "tool") in lines(background(bad=15) + topic)


def test_a_cause_that_is_high_everywhere_has_a_line():
    (fix,) = choose_fixes(frame(background(bad=10)), 5)
    assert (fix.kind, fix.cause, fix.excess) == ("cause", "generation", 200 - 50)


def test_a_cause_is_not_high_everywhere_through_one_topic():
    assert lines(background() + some(300, 1, "retrieval")) == [("topic", 1, None, "retrieval")]


def test_a_document_that_harms_one_topic_is_named_in_its_line():
    topic = some(25, 1, "generation", sources=["old.md"]) + some(25, 1, sources=["new.md"])
    assert lines(background() + topic) == [("topic", 1, "old.md", "generation")]


def test_a_document_is_not_ranked_by_a_large_topic_that_dilutes_it():
    rows = background() + some(60, 1, "generation", sources=["old.md"]) + some(240, 1)
    turns = frame(rows + some(45, 2, "tool"))
    first, second = choose_fixes(turns, 5)
    assert (first.kind, first.source, first.topic_id, second.topic_id) == ("source", "old.md", 1, 2)
    assert first.excess == pytest.approx(60 - 60 * 100 / 1300)
    assert turns.filter(first.covers).height == 60


def test_a_harmful_document_does_not_take_the_refusals_of_a_gap_that_retrieves_it():
    gap = some(30, 1, "retrieval", problem="refused", sources=["old.md"])
    harmed = [row for key in (2, 3) for row in some(20, key, "generation", sources=["old.md"])]
    assert lines(background() + gap + harmed + some(200, 2) + some(200, 3)) == [
        ("source", 2, "old.md", "generation"),
        ("topic", 1, None, "retrieval"),
    ]


def test_a_document_that_harms_several_topics_takes_their_lines():
    rows = background() + some(20, 4, "tool")
    for topic, bad in ((1, 25), (2, 20), (3, 20)):
        rows += some(bad, topic, "generation", sources=["old.md"]) + some(10, topic)
    assert lines(rows) == [("source", 1, "old.md", "generation"), ("topic", 4, None, "tool")]


def test_no_turns_give_no_lines():
    assert choose_fixes(frame(some(1)).clear(), 5) == []


def test_bad_turns_that_come_together_widen_the_interval():
    apart, together = bad_rate(200, 40, 1), bad_rate(200, 40, 8)
    assert apart["bad_rate"] == together["bad_rate"] == 0.2
    assert together["bad_rate_low"] < apart["bad_rate_low"] < 0.2
    assert bad_rate(0, 0, 1)["bad_rate"] is None


@pytest.mark.parametrize(
    ("counts", "clump", "expected"),
    [
        ([(50, 2), (50, 3), (50, 15), (50, 20)], 1, "rising"),
        ([(50, 20), (50, 15), (50, 3), (50, 2)], 1, "falling"),
        ([(50, 2), (50, 3), (50, 15), (50, 20)], 10, "steady"),
        ([(50, 5), (50, 5), (50, 8), (50, 9)], 1, "steady"),
        ([(50, 5), (50, 5), (500, 50), (500, 50)], 1, "steady"),
        ([(9, 9), (9, 9)], 1, "steady"),
        ([(2, 0), (50, 50)], 1, None),
        ([(50, 50)], 1, None),
    ],
)
def test_a_trend_is_a_change_of_rate_beyond_noise(counts, clump, expected):
    days = [date(2026, 3, 2) + timedelta(n) for n in range(len(counts))]
    rows = [{"day": d, "turns": n, "bad_turns": b} for d, (n, b) in zip(days, counts, strict=True)]
    assert trend(rows, rows, days, clump) == expected


def test_a_gap_that_more_people_meet_is_rising_unless_the_app_grows_with_it():
    days = [date(2026, 3, 2), date(2026, 3, 3)]

    def by_day(*counts):
        return [{"day": d, "turns": n, "bad_turns": n} for d, n in zip(days, counts, strict=True)]

    assert trend(by_day(6, 60), by_day(500, 500), days, 1) == "rising"
    assert trend(by_day(0, 60), by_day(500, 500), days, 1) == "rising"
    assert trend(by_day(6, 60), by_day(100, 1000), days, 1) == "steady"
    assert trend(by_day(1, 4), by_day(500, 500), days, 1) is None
