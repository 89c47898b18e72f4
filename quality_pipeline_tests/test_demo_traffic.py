import json
from bisect import bisect_right
from collections import Counter, defaultdict
from datetime import date, datetime, timedelta
from statistics import fmean

import pytest
from xopen import xopen

from quality_pipeline.config import load_settings
from quality_pipeline.extract.turns import Extractor
from quality_pipeline.formats.records.record import check_record
from quality_pipeline.records import Exchange
from quality_pipeline.scoring.backends.builtin import BuiltinJudge
from quality_pipeline.templates.demo import write_demo_project
from quality_pipeline_tests.context.manifests import summary

LAST_DAY = date(2026, 3, 14)
CHANGED = ("support", "web")


def read_turns(project):
    extractor = Extractor(load_settings(project).markers)
    for path in sorted((project / "incoming").glob("chat-*")):
        with xopen(path, threads=0) as lines:
            for line in lines:
                record = check_record(json.loads(line))
                turn = extractor.extract(record.kind, record.fields)
                turn.turn_id, turn.time = record.record_id, datetime.fromisoformat(record.time)
                yield turn


def judge_by_channel(turns):
    judge = BuiltinJudge()
    scores = defaultdict(list)
    for turn in turns:
        if turn.is_synthesis and turn.answer and turn.contexts:
            if turn.decision in ("abstain", "clarify") or turn.surface == "staging":
                continue
            claims = judge.judge(Exchange(turn.question, turn.answer, turn.contexts)).claims
            if claims:
                faithfulness = fmean(claim.verdict == "supported" for claim in claims)
                scores[turn.app, turn.surface].append((turn, faithfulness))
    return scores


def windows(scored):
    """The scores of the 24 hours up to each turn, where there are enough for a rule."""
    times = [turn.time for turn, _ in scored]
    for end, time in enumerate(times, 1):
        start = bisect_right(times, time - timedelta(hours=24))
        if end - start >= 20:
            yield [score for _, score in scored[start:end]]


def contents(project):
    return {path.name: path.read_bytes() for path in project.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    directory = tmp_path_factory.mktemp("demo")
    write_demo_project(directory, LAST_DAY)
    return directory


@pytest.fixture(scope="module")
def turns(project):
    return list(read_turns(project))


@pytest.fixture(scope="module")
def scores(turns):
    return judge_by_channel(turns)


def test_writes_a_project(project):
    assert load_settings(project).select.exclude.surface == ("staging",)
    assert len(list((project / "evals").glob("*.yaml"))) == 2
    assert Counter(path.suffix for path in (project / "incoming").iterdir()) == {
        ".gz": 10,
        ".jsonl": 5,
    }


def test_the_same_day_gives_the_same_bytes(project, tmp_path):
    write_demo_project(tmp_path, LAST_DAY)
    assert contents(tmp_path) == contents(project)


def test_fills_fourteen_days_with_ids_that_name_their_day(turns):
    answers = Counter(turn.time.date() for turn in turns if turn.is_synthesis)
    assert set(answers) == {LAST_DAY - timedelta(days=age) for age in range(14)}
    assert all(130 <= count <= 180 for count in answers.values())
    assert all(str(turn.time.date()) in turn.turn_id for turn in turns)
    assert len({turn.turn_id for turn in turns}) == len(turns)


def test_the_markers_read_the_support_prompts(turns):
    support = [turn for turn in turns if turn.app == "support"]
    assert all(turn.is_synthesis != turn.turn_id.endswith("-plan") for turn in support)
    chunks = [chunk for turn in support for chunk in turn.contexts or ()]
    assert chunks
    assert all(chunk.source.endswith(".md") and 0 < chunk.score < 1 for chunk in chunks)


def test_a_share_of_the_support_turns_carry_a_usable_manifest(turns):
    support = [turn for turn in turns if turn.app == "support" and turn.is_synthesis]
    scored = summary(*(turn.metadata["context_manifest"] for turn in support if turn.metadata))
    assert 0 < scored["labelled_samples"] < scored["samples"] < len(support)
    assert scored["invalid_samples"] == 0
    assert 0.5 < scored["score"] < 1


def test_holds_every_kind_of_turn(turns):
    answers = [turn for turn in turns if turn.is_synthesis]
    assert len(answers) < len(turns)
    assert {"abstain", "clarify"} <= {turn.decision for turn in answers}
    assert any(turn.failure == "provider_error" for turn in answers)
    assert any(call.error for turn in answers for call in turn.tool_calls)
    assert any(t.answer and not t.contexts and t.decision != "abstain" for t in answers)
    assert all(turn.cost_usd is not None and turn.latency_ms and turn.model for turn in answers)


def test_one_gap_in_the_help_centre_leads_the_refusals(turns):
    refused = Counter(turn.question for turn in turns if turn.decision == "abstain")
    assert refused.most_common(1)[0][0] == "Do you rent out camping gear?"


def test_many_people_meet_the_missing_and_the_outdated_page_in_varied_words(turns):
    missing = [turn for turn in turns if turn.decision == "abstain" and "rent" in turn.question]
    outdated = [t for t in turns if t.contexts and t.contexts[0].source == "shipping/old-rates.md"]
    for met in (missing, outdated):
        assert len({turn.user_id for turn in met}) >= 40
        assert len({turn.question for turn in met}) >= 10


def test_the_new_prompt_reaches_one_surface_on_the_eleventh_day(turns):
    changed = [turn for turn in turns if turn.prompt_version == "v2"]
    assert {(turn.app, turn.surface) for turn in changed} == {CHANGED}
    assert changed[0].time.date() == LAST_DAY - timedelta(days=3)


def test_the_new_prompt_trips_both_rules(scores):
    after = [(turn, score) for turn, score in scores[CHANGED] if turn.prompt_version == "v2"]
    *_, last = windows(after)
    assert fmean(last) < 0.75
    assert fmean(score < 0.5 for score in last) > 0.20


def test_the_old_prompt_stays_healthy_in_every_window(scores):
    assert len(scores) == 3
    for channel, scored in scores.items():
        before = [(turn, score) for turn, score in scored if turn.prompt_version == "v1"]
        assert min(map(fmean, windows(before))) > 0.90, channel
