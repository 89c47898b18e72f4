"""When a cause is named, and how a firing reads with and without one."""

import msgspec
import numpy as np
import pytest
from msgspec.structs import replace

from quality_pipeline.languages import LANGUAGES
from quality_pipeline.monitor.diagnosis import (
    Part,
    cause_of_blind_answers,
    cause_of_change,
    cause_of_most,
)
from quality_pipeline.monitor.firings import Diagnosis, Firing
from quality_pipeline.monitor.notices import Notice, notice_of

# As a release without topics and causes stored it.
STORED = """{"rule": "quality_drop", "scope": {"app": "shop"}, "window_end": "2026-03-02T11:00:00Z",
"metric": "faithfulness", "value": 0.4, "threshold": 0.92, "severity": "critical",
"facts": {"direction": "fell", "before": 0.95, "low": 0.25, "high": 0.58, "turns": 30,
"baseline_turns": 40, "baseline": "own"}, "message": "shift", "turn_ids": ["a"],
"judge_version": "v", "baseline_days": ["2026-03-01"], "strength": 27.1, "window_minutes": 1440,
"within_noise": false, "began": null, "lingered_until": null}"""
FIRING = msgspec.json.decode(STORED, type=Firing)


def parts(size, mildly=0, **counts):
    """`mildly` is the badness of the turns that are not bad enough to have a cause."""
    good = Part(size - sum(counts.values()), 0, mildly)
    return {"none": good} | {cause: Part(n, n, n) for cause, n in counts.items()}


@pytest.mark.parametrize(
    ("now", "cause"),
    [
        (parts(100, retrieval=30, generation=20), "generation"),  # not the commonest
        (parts(100, retrieval=55, generation=2), "retrieval"),
        (parts(100, retrieval=30, generation=2, tool=15), "tool"),
        (parts(100, retrieval=52, generation=20), "unclear"),  # both grew
        (parts(100, retrieval=30, generation=2, provider=2), "unclear"),  # too few
        (parts(100, retrieval=30, generation=14, unclear=25), "unclear"),
        (parts(100, 25, retrieval=30, generation=14), "unclear"),  # most of the fall is elsewhere
        (parts(100, 10), "unclear"),
    ],
)
def test_the_cause_that_grew_is_named_only_if_it_accounts_for_the_change(now, cause):
    assert cause_of_change(now, parts(700, retrieval=210, generation=14)).cause == cause


@pytest.mark.parametrize("grown", [(0.05, 0.05), (0.2, 0.2)], ids=["neither", "both"])
def test_chance_seldom_names_a_cause(grown):
    draw = np.random.default_rng(0)

    def sample(size, shares):
        retrieval, generation, _ = draw.multinomial(size, [*shares, 0]).tolist()
        return parts(size, retrieval=retrieval, generation=generation)

    found = [cause_of_change(sample(100, grown), sample(700, (0.05, 0.05))) for _ in range(1000)]
    assert np.mean([one.cause != "unclear" for one in found]) < 0.06


@pytest.mark.parametrize(
    ("now", "shortfall", "cause"),
    [
        (parts(50, retrieval=15, generation=3), 8, "retrieval"),
        (parts(50, retrieval=11, generation=8), 8, "unclear"),
        (parts(50, retrieval=8, unclear=9), 8, "unclear"),
        (parts(50, generation=3), 2, "unclear"),
        (parts(500, generation=8), 50, "unclear"),
    ],
)
def test_past_a_fixed_limit_it_is_the_cause_of_most_bad_turns(now, shortfall, cause):
    assert cause_of_most(now, shortfall).cause == cause


@pytest.mark.parametrize(
    ("empty", "cause"), [(90, "retrieval"), (61, "generation"), (75, "unclear")]
)
def test_answers_without_context_are_retrieval_s_fault_only_if_it_finds_less(empty, cause):
    found = cause_of_blind_answers(Part(300, 33, 33, empty), Part(2100, 21, 21, 420))
    assert found.cause == cause


@pytest.mark.parametrize("code", LANGUAGES)
def test_each_cause_reads_differently_and_gives_its_counts(code):
    causes = ("retrieval", "generation", "tool", "provider", "unclear")
    told = [replace(FIRING, diagnosis=Diagnosis(c, 30, {c: 17}, 40, 2)).words(code) for c in causes]
    for key in ("detail", "next_step"):
        assert len({words[key] for words in told}) == len(causes)
    assert all("17" in words["detail"] for words in told)


def test_an_earlier_release_s_firing_and_notice_open_and_claim_no_cause():
    words = FIRING.words("en")
    assert words["detail"].endswith("against 40 in its baseline. Examples: a.")
    assert "the bot or the questions have changed" in words["next_step"]
    queued = msgspec.to_builtins(notice_of("opened", 1, "token", "critical", FIRING, "en"))
    assert (queued.pop("topic_id"), queued.pop("cause")) == (None, None)
    assert msgspec.convert(queued, Notice).detail == words["detail"]
