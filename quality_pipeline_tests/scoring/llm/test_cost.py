import random
import subprocess
import sys
import time
from datetime import UTC, datetime

import pytest

from quality_pipeline.ingest.stage import ingest
from quality_pipeline.llm_state import LlmState
from quality_pipeline.pipeline import STAGES, days_behind
from quality_pipeline.progress import Progress
from quality_pipeline_tests.judge_server import completion, failure
from quality_pipeline_tests.scoring.llm.common import distinct, tally

# Each call costs one cent, which is also its upper bound.
CENT_A_CALL = "input_usd_per_million = 0\noutput_usd_per_million = 200\nmax_output_tokens = 50\n"
BATCH = "batch = true\nbatch_wait_seconds = 0\n"

pytestmark = pytest.mark.slow


def spent(bench):
    return pytest.approx(bench.value("select sum(cost_usd) from judge_spend"))


def test_calls_in_flight_count_towards_the_budget_and_resuming_pays_nothing_twice(bench, server):
    """As in UKGovernmentBEIS/inspect_ai#1135."""
    server.script = lambda seen: time.sleep(0.05)
    bench.configure(server.settings(f"{CENT_A_CALL}concurrency = 8\ndaily_budget_usd = 0.2"))
    bench.drop(distinct(100))
    printed = bench.quality("run")
    assert (printed.status, len(server.seen), tally(bench)) == (3, 20, (20, 0, 0, 80))
    assert "80 turns left pending: [judge] daily_budget_usd" in printed.err
    assert "PARTIAL" in bench.quality("report").out
    assert bench.run().counts["calls"] == 0
    bench.configure(server.settings(f"{CENT_A_CALL}daily_budget_usd = 1"))
    bench.run()
    assert (len(server.seen), tally(bench), spent(bench)) == (100, (100, 0, 0, 0), 1)


def test_the_budget_holds_across_processes(bench, server):
    bench.configure(server.settings(f"{CENT_A_CALL}daily_budget_usd = 0.2"))
    command = [sys.executable, "-m", "quality_pipeline", "score", "--project", bench.directory]
    paths = [bench.drop(distinct(15, start=15 * part)) for part in range(3)]
    runs = [subprocess.Popen([*command, path], stdout=subprocess.DEVNULL) for path in paths]
    assert sorted(run.wait() for run in runs) == [0, 3, 3]
    assert len(server.seen) == 20


def test_retries_are_paid_from_the_budget_and_refused_calls_are_not(bench, server):
    replies = {1: failure(429), 2: completion("nonsense")}
    server.script = lambda seen: replies.get(seen.attempt)
    bench.configure(server.settings(f"{CENT_A_CALL}concurrency = 1\ndaily_budget_usd = 0.1"))
    bench.run(distinct(10))
    assert (tally(bench), spent(bench)) == ((5, 0, 0, 5), 0.1)


def test_a_call_is_settled_on_its_usage_or_else_keeps_its_bound(bench, server):
    bench.configure(server.settings("input_usd_per_million = 1\noutput_usd_per_million = 10"))
    bench.run(distinct(1))
    assert spent(bench) == 0.0006
    server.script = lambda seen: completion(seen.fair(), usage=None)
    bench.run(distinct(1, start=1))
    assert bench.value("select cost_usd from judge_spend") > 4096 * 10 / 1e6


def test_sensors_pace_the_budget_and_leave_an_old_backlog(bench, server):
    bench.configure(server.settings(f"{CENT_A_CALL}daily_budget_usd = 0.48"))
    bench.drop(distinct(60, time=None) + distinct(5, start=60, day="2021-01-01"))
    progress, earliest_hour = Progress(), datetime.now(UTC).hour
    ingest(bench.project, [], progress)
    days = days_behind(bench.project)
    for stage in STAGES:
        stage.advance(bench.project, days, progress, llm=LlmState(unattended=True))
    assert len(server.seen) in {2 * (hour + 1) for hour in (earliest_hour, datetime.now(UTC).hour)}
    assert all(int(seen.data["question"][1:-1]) < 60 for seen in server.seen)
    assert days_behind(bench.project, now=time.time() + 3600) == days[1:]


def test_a_dry_run_estimates_without_calling_or_storing(bench, server):
    bench.configure(server.settings(CENT_A_CALL))
    bench.drop(distinct(10))
    (row,) = bench.quality("run", "--dry-run", "--format", "jsonl").rows
    assert (row["calls"], row["most_usd"]) == (10, pytest.approx(0.1))
    assert server.seen == []
    assert not (bench.directory / ".quality").exists()
    bench.configure(server.settings(f"{CENT_A_CALL}daily_budget_usd = 0.04"))
    bench.run()
    bench.drop(distinct(12))
    assert "8 turns to judge, in 8 calls" in bench.quality("run", "--dry-run").out


def test_sampling_is_stable_and_a_higher_rate_only_adds(bench, server):
    bench.configure(server.settings("sample_rate = 0.25"))
    bench.run(distinct(200))
    sampled = len(server.seen)
    assert 35 <= sampled <= 65
    assert (
        bench.value("select count(*) from judged_scores where reason = 'not_sampled'")
        == 200 - sampled
    )
    bench.configure(server.settings("sample_rate = 0.1"))
    bench.run()
    assert tally(bench)[0] == sampled
    server.script = lambda seen: failure(401)
    bench.configure(server.settings())
    bench.run()
    assert tally(bench) == (sampled, 0, 0, 200 - sampled)


def test_old_days_change_judge_only_on_request(bench, server):
    bench.configure("")
    bench.run(distinct(2) + distinct(3, start=2, day="2026-03-09"))
    bench.configure(server.settings())
    assert bench.run().counts["calls"] == 0
    assert bench.quality("rejudge").status == 2
    assert "3 calls" in bench.quality("rejudge", "--from", "2026-03-05", "--dry-run").out
    server.script = lambda seen: failure(401)
    assert bench.quality("rejudge", "--from", "2026-03-05").status == 3
    assert tally(bench) == (5, 0, 0, 0)  # the old scores stand until they are replaced
    server.script = lambda seen: None
    bench.run()
    judges = "select judge_version[:2], graded from daily_aggregates order by day"
    assert bench.values(judges) == [("bu", 2), ("m-", 3)]


def test_a_batch_survives_a_restart_and_is_joined_by_id(bench, server):
    """As in vibrantlabsai/ragas#1521."""
    bench.configure(server.settings(BATCH + CENT_A_CALL))
    records = distinct(10)
    records[4]["answer"] = "Penguins deliver every parcel."
    assert bench.run(records).deferred.total() == 10
    assert bench.run().deferred.total() == 10
    server.script = lambda seen: seen.data["question"] == "Q0?" and failure(500)
    server.finish_batch(
        server.batches[0],
        edit=lambda lines: random.Random(1).sample(
            [line for line in lines if line["custom_id"] != absent(server)], 9
        ),
    )
    bench.run()
    assert (len(server.batches), tally(bench)) == (1, (8, 0, 2, 0))
    assert bench.values("select turn_id from judged_scores where faithfulness = 0") == [("t4",)]
    server.script, server.on_batch = lambda seen: None, server.finish_batch
    assert bench.quality("rejudge", "--errors").status == 0
    assert (len(server.seen), tally(bench)) == (12, (10, 0, 0, 0))
    assert not any(server.files.values())


def absent(server):
    (line,) = [line for line in server.files["file_0"].splitlines() if b"Q1?" in line]
    return line.split(b'"')[3].decode()


def test_a_batch_whose_receipt_was_lost_is_found_and_not_sent_again(bench, server):
    bench.configure(server.settings(BATCH))
    server.on_batch = lambda batch: server.finish_batch(batch) or failure(504)
    assert bench.run(distinct(3)).deferred.total() == 3
    bench.run()
    assert (len(server.batches), tally(bench)) == (1, (3, 0, 0, 0))


def test_what_an_expired_batch_left_undone_is_sent_again_within_the_budget(bench, server):
    bench.configure(server.settings(f"{BATCH}{CENT_A_CALL}daily_budget_usd = 0.04"))
    server.on_batch = lambda batch: server.finish_batch(batch, "expired", lambda lines: lines[:1])
    bench.run(distinct(6))
    assert (tally(bench), spent(bench)) == ((2, 0, 0, 4), 0.02)  # one from each of two batches
    server.on_batch = server.finish_batch
    bench.run()
    assert (tally(bench), spent(bench)) == ((4, 0, 0, 2), 0.04)


def test_a_failed_rejudging_takes_no_score_away(bench, server):
    bench.configure("")
    bench.run(distinct(3))
    bench.configure(server.settings())
    server.script = lambda seen: not seen.is_probe and failure(422)
    assert "3 turns keep their old score" in bench.quality("rejudge", "--to", "2026-12-01").err
    assert tally(bench) == (3, 0, 0, 0)


def test_a_server_that_ignores_the_token_limit_is_noticed(bench, server):
    usage = {"prompt_tokens": 1, "completion_tokens": 200}
    server.script = lambda seen: completion(seen.fair(), usage=usage)
    bench.configure(server.settings(f"{CENT_A_CALL}concurrency = 1\ndaily_budget_usd = 0.1"))
    assert "longer than" in bench.run(distinct(10)).notes[0]
    assert (spent(bench), "max_tokens" in server.seen[-1].body) == (0.08, True)


def test_a_batch_is_sent_again_without_a_refused_parameter_and_as_budget_is_freed(bench, server):
    prices = "input_usd_per_million = 0\noutput_usd_per_million = 200\nmax_output_tokens = 200\n"
    bench.configure(server.settings(f"{BATCH}{prices}daily_budget_usd = 0.1"))
    server.script = lambda seen: "temperature" in seen.body and failure(400, param="temperature")
    server.on_batch = server.finish_batch
    bench.run(distinct(6))
    assert tally(bench) == (6, 0, 0, 0)


def test_a_batch_that_cannot_be_read_is_kept_and_holds_up_nothing_else(bench, server, monkeypatch):
    bench.configure(server.settings(BATCH))
    bench.run(distinct(3))
    assert "in 0 calls" in bench.quality("run", "--dry-run").out
    bench.configure(server.settings())
    route = server.route
    with monkeypatch.context() as outage:
        outage.setattr(server, "route", lambda *r: failure(404) if r[0] == "GET" else route(*r))
        bench.run(distinct(2, start=3))
    assert tally(bench) == (2, 0, 0, 3)
    server.finish_batch(server.batches[0])
    bench.run()
    assert (tally(bench), len(server.seen)) == ((5, 0, 0, 0), 5)
