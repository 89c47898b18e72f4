import json
import signal
import subprocess
import sys
import threading
import time
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from quality_pipeline.pipeline import days_behind
from quality_pipeline.scoring.backends.llm.failures import Kind, Response, classify
from quality_pipeline.scoring.backends.llm.replies import read_answer
from quality_pipeline.scoring.backends.llm.schema import record
from quality_pipeline_tests.judge_server import Reply, completion, failure
from quality_pipeline_tests.scoring.llm.common import distinct, tally
from quality_pipeline_tests.support import eventually, free_port
from quality_pipeline_tests.workbench import turn

FIVE_CLAIMS = " ".join(f"Shelf {n} holds crates." for n in range(5))
REASON = "select reason from judged_scores where judge_status = 'error' limit 1"

pytestmark = pytest.mark.slow


def test_a_reply_that_cannot_be_read_is_not_a_low_score(bench, server):
    """As in UKGovernmentBEIS/inspect_ai#4026."""
    server.script = lambda seen: (
        seen.data["question"] in ("Q0?", "Q1?") and completion("VERDCT: ok")
    )
    bench.run(distinct(10))
    assert tally(bench) == (8, 0, 2, 0)
    assert bench.value("select faithfulness_mean from daily_aggregates") == 1
    assert bench.value("select count(*) from judge_replies where reply like '%VERDCT%'") == 2


def with_claims(count):
    def edit(reply):
        return reply | {"claims": {f"c{n + 1}": reply["claims"]["c1"] for n in range(count)}}

    return edit


@pytest.mark.parametrize(
    ("edit", "said"),
    [
        (with_claims(2), "lacks c3, c4, c5"),
        (with_claims(7), "not asked for: c6, c7"),
        (lambda reply: "Sorry, I can't assess this.", "not JSON"),
        (lambda reply: reply | {"relevancy": -0.2}, "not one of"),
        (lambda reply: reply | {"relevancy": True}, "not of type integer"),
        (lambda reply: json.dumps(reply).replace("unsupported", "fine"), "not one of"),
        (lambda reply: json.dumps(reply).replace("false", "False"), "not JSON"),
        (lambda reply: json.dumps(reply)[:-1] + ",}", "not JSON"),
        (
            lambda reply: json.dumps(reply).replace('"verdict"', '"verdict": "x", "verdict"'),
            "twice",
        ),
        (lambda reply: f"<think>```json\n{json.dumps(reply)}\n```</think>", "not JSON"),
        (lambda reply: f"<think>```json\n{json.dumps(reply)}\n```", "not JSON"),
    ],
)
def test_a_reply_that_does_not_fit_is_retried_and_then_an_error(bench, server, edit, said):
    """As in promptfoo/promptfoo#9978, promptfoo/promptfoo#2468, confident-ai/deepeval#2332."""
    server.script = lambda seen: completion(edit(seen.fair()))
    bench.run([turn("a", FIVE_CLAIMS)])
    assert said in bench.value(REASON)
    assert bench.values("select faithfulness, risk from judged_scores") == [(None, None)]
    assert len({seen.headers["Idempotency-Key"] for seen in server.seen}) == len(server.seen) == 3


@pytest.mark.parametrize(
    "wrapping",
    [
        "JSON",
        "```json\nJSON\n```",
        "Here you are:\n```\nJSON\n```\nAnything else?",
        '<think>maybe {"pass": false}</think>JSON',
        'so ```{"pass": false}``` it is</think>\n\n```json\nJSON\n```',
    ],
)
def test_wrappers_come_off_and_the_text_inside_is_unchanged(bench, server, wrapping):
    """As in confident-ai/deepeval#2332, confident-ai/deepeval#2410."""
    why = "list ends, ] </think> ``` <think> True"

    def script(seen):
        return completion(wrapping.replace("JSON", json.dumps(seen.fair()).replace("Why.", why)))

    server.script = script
    counts = bench.run([turn("a")]).counts
    assert bench.values("select verdict, explanation from claim_verdicts") == [("supported", why)]
    assert (counts["calls"], counts["wrapped_replies"]) == (1, wrapping != "JSON")


@given(st.text(), st.sampled_from(["{}", "```json\n{}\n```", "<think>x</think>{}"]))
def test_any_text_survives_inside_a_wrapped_reply(text, wrapping):
    body = json.dumps(completion(wrapping.format(json.dumps({"a": text}))).body)
    assert read_answer(body, record({"a": {"type": "string"}})).value == {"a": text}


def test_a_cut_off_reply_names_the_setting_and_errors_are_paid_again_only_on_request(bench, server):
    """As in vibrantlabsai/ragas#2423."""
    server.script = lambda seen: (
        seen.body["max_completion_tokens"] < 4000 and completion('{"claims": {"c1"', "length")
    )
    bench.configure(server.settings("max_output_tokens = 500"))
    bench.run([turn("a")])
    assert "max_output_tokens" in bench.value(REASON)
    bench.configure(server.settings("max_output_tokens = 4000"))
    assert bench.run().counts["calls"] == 0
    assert bench.quality("rejudge", "--errors").status == 0
    assert (tally(bench), len(server.seen)) == ((1, 0, 0, 0), 2)


def test_throttled_calls_wait_as_told_under_one_key(bench, server):
    """As in vibrantlabsai/ragas#1519."""
    times = []

    def script(seen):
        if seen.data["question"] == "Q0?":
            times.append(time.monotonic())
        return seen.attempt <= 2 and failure(429, headers={"Retry-After": "1"})

    server.script = script
    bench.run(distinct(20))
    assert tally(bench) == (20, 0, 0, 0)
    assert min(later - earlier for earlier, later in pairwise(times)) >= 0.99
    assert len({seen.headers["Idempotency-Key"] for seen in server.seen}) == 20


def test_turns_that_time_out_stay_pending_and_only_they_are_retried(bench, server):
    """As in vibrantlabsai/ragas#1519."""
    bench.configure(server.settings("timeout_seconds = 3\nmax_retries = 1"))
    released = threading.Event()
    server.script = lambda seen: (
        seen.data["question"] in ("Q0?", "Q1?", "Q2?") and released.wait() and None
    )
    bench.drop(distinct(20))
    printed = bench.quality("run")
    released.set()
    assert (printed.status, tally(bench)) == (3, (17, 0, 0, 3))
    assert bench.value("select count(*) from judged_scores") == 17
    assert "timeout" in bench.quality("status").out
    assert "PARTIAL" in bench.quality("report").out
    assert days_behind(bench.project, now=time.time()) == []  # sensors wait
    assert bench.run().counts["calls"] == 3
    assert (tally(bench), days_behind(bench.project)) == ((20, 0, 0, 0), [])


def test_concurrency_falls_under_throttling(bench, server):
    server.script = lambda seen: failure(429) if server.in_flight > 3 else time.sleep(0.05)
    bench.run(distinct(80))
    assert tally(bench) == (80, 0, 0, 0)
    assert len(server.seen) < 125


def test_refused_parameters_are_dropped_for_the_rest_of_the_run(bench, server):
    """As in vibrantlabsai/ragas#2440."""

    def script(seen):
        names = [n for n in ("temperature", "top_p", "max_completion_tokens") if n in seen.body]
        return names and failure(400, f"Unsupported parameter: '{names[0]}'.", param=names[0])

    server.script = script
    bench.configure(server.settings("concurrency = 1\nmax_retries = 0\nparameters = { top_p = 1 }"))
    progress = bench.run(distinct(10))
    assert (tally(bench), len(server.seen)) == ((10, 0, 0, 0), 13)
    assert server.seen[-1].body["max_tokens"] == 4096
    assert "refused `temperature`" in progress.notes[0]
    bench.configure(server.settings('omit_parameters = ["temperature", "max_completion_tokens"]'))
    assert bench.run(distinct(1, start=10)).counts["calls"] == 1


def test_a_turn_too_long_for_the_model_is_one_error_and_is_never_cut(bench, server):
    """As in vibrantlabsai/ragas#597."""
    server.script = lambda seen: (
        len(seen.text) > 20_000 and failure(400, code="context_length_exceeded")
    )
    bench.run([*distinct(9), turn("long", contexts=["filler " * 30_000 + "The end."])])
    assert tally(bench) == (9, 0, 1, 0)
    assert all(("The end." in seen.text) == ("filler" in seen.text) for seen in server.seen)
    assert bench.value(REASON).startswith("too_long")


@pytest.mark.parametrize(
    ("reply", "calls", "expected"),
    [
        (failure(500), 6, (0, 0, 1, 0)),
        (Reply(502, b"<html>Bad gateway</html>"), 6, (0, 0, 1, 0)),
        (failure(503), 5, (0, 0, 0, 1)),
        (failure(422), 2, (0, 0, 1, 0)),
        (failure(402), 1, (0, 0, 0, 1)),
        (failure(429, headers={"Retry-After": "3600"}), 1, (0, 0, 0, 1)),
        (Reply(200, b"<html>Sign in</html>"), 6, (0, 0, 1, 0)),
    ],
)
def test_what_one_turns_lasting_failure_becomes(bench, server, reply, calls, expected):
    server.script = lambda seen: not seen.is_probe and reply
    bench.run([turn("a")])
    assert (sum(not seen.is_probe for seen in server.seen), tally(bench)) == (calls, expected)


@pytest.mark.parametrize(
    ("status", "error", "kind"),
    [
        (429, {"code": "rate_limit_exceeded"}, Kind.THROTTLED),
        (429, {"code": "project_spend_limit_exceeded"}, Kind.FATAL),
        (429, {"message": "Request too large for gpt-4o on tokens per min"}, Kind.REJECTED),
        (200, {"code": 429}, Kind.THROTTLED),
        (400, {"message": "API key not valid."}, Kind.FATAL),
        (400, {"message": "Invalid model name passed in model=x"}, Kind.FATAL),
        (400, {"message": "Invalid schema for response_format 'judgement'"}, Kind.REJECTED),
        (400, {"message": "'json_schema' is not supported"}, Kind.REFUSED_PARAMETER),
        (400, {"message": "temperature must be 1"}, Kind.REFUSED_PARAMETER),
        (403, {"message": "Your input was flagged by moderation"}, Kind.REJECTED),
        (403, {"message": "Request blocked by WAF"}, Kind.REJECTED),
        (403, {"message": "Project does not have access to model m"}, Kind.FATAL),
        (422, {"message": "bad", "input": "Why is model X200 not found?"}, Kind.REJECTED),
        (400, {"message": "max_tokens is too large: 4096"}, Kind.FATAL),
        (200, {"code": "rate_limit_exceeded"}, Kind.THROTTLED),
        (408, {}, Kind.UNREACHABLE),
        (504, {}, Kind.SERVER_ERROR),
    ],
)
def test_failures_are_classified(status, error, kind):
    response = Response(status, json.dumps({"error": error}))
    assert classify(response, record({}), ["temperature", "response_format"]).kind is kind


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        (failure(401, "Incorrect API key provided: sk-secret"), "the key was refused"),
        (failure(404, code="model_not_found"), "no such model"),
        (failure(429, code="insufficient_quota"), "quota is used up"),
    ],
)
def test_a_fatal_fault_stops_the_run_with_one_message(bench, server, monkeypatch, reply, said):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-secret")
    server.script = lambda seen: reply
    bench.drop(distinct(50) + distinct(50, start=50, day="2025-03-02"))
    printed = bench.quality("run")
    assert (printed.status, printed.err.count(said)) == (3, 1)
    assert "sk-secret" not in printed.err
    assert len(server.seen) <= 16 + 1  # those in flight, and a probe
    assert tally(bench) == (0, 0, 0, 100)


def test_a_dead_server_or_a_missing_key_leaves_everything_pending(bench, server):
    bench.configure(server.settings().replace(str(server.server_port), str(free_port())))
    assert bench.run(distinct(300)).counts["calls"] < 200
    bench.configure('[judge]\nprovider = "openai"\nmodel = "m"')
    assert [*bench.run().deferred.items()] == [("there is no key in $OPENAI_API_KEY", 300)]
    assert tally(bench) == (0, 0, 0, 300)


def test_after_a_kill_only_the_calls_in_flight_are_paid_again(bench, server):
    released = threading.Event()
    server.script = lambda seen: len(server.seen) > 30 and released.wait() and None
    bench.configure(server.settings("concurrency = 4"))
    bench.drop(distinct(60))
    command = [sys.executable, "-m", "quality_pipeline", "run", "--project", bench.directory]
    with subprocess.Popen(command) as run:
        eventually(lambda: server.in_flight == 4 and len(server.seen) > 30, "calls in flight")
        time.sleep(0.5)
        run.send_signal(signal.SIGKILL)
    released.set()
    bench.run()
    assert (tally(bench), len(server.seen)) == ((60, 0, 0, 0), 64)


def test_turns_that_always_fail_do_not_starve_the_rest(bench, server):
    bench.configure(server.settings("concurrency = 1\nmax_retries = 0"))
    server.script = lambda seen: seen.data["question"].startswith("Q") and failure(503)
    healthy = [turn(f"h{n}", question=f"H{n}?", day="2026-03-01") for n in range(90)]
    bench.run(distinct(12) + healthy)
    assert tally(bench) == (90, 0, 0, 12)


def test_one_server_error_after_throttling_leaves_the_turn_pending(bench, server):
    bench.configure(server.settings("max_retries = 1"))
    server.script = lambda seen: failure(429 if seen.attempt == 1 else 502)
    bench.run([turn("a")])
    assert tally(bench) == (0, 0, 0, 1)
