"""No turn halts the judge, and no outage becomes saved errors, whatever the server says."""

import random
from itertools import count

import pytest

from quality_pipeline.records import Judgement
from quality_pipeline.scoring.backends.judges import Failure
from quality_pipeline.scoring.backends.llm import ledger
from quality_pipeline.warehouse.state_tables import JUDGE_REPLIES
from quality_pipeline_tests.judge_server import Reply, completion, failure
from quality_pipeline_tests.scoring.llm.common import cases, distinct, failing, judge, kinds, tally

UNFINISHED = "Could not finish the message because max_tokens or model output limit was reached"
USAGE_LIMIT = failure(400, "You have reached your specified API usage limits.")
# Each of these is met both as an outage and as one turn's fault.
FAILURES = {
    "usage limit": USAGE_LIMIT,
    "expired key": failure(400, "API key expired. Please renew the API key."),
    "unfinished": failure(400, UNFINISHED),
    "too long": failure(400, "Too long.", code="context_length_exceeded"),
    "bad key": failure(401, "Incorrect API key provided"),
    "no access": failure(403, "Access denied by policy"),
    "no model": failure(404, "The model was not found"),
    "quota": failure(429, code="insufficient_quota"),
    "parameter": failure(400, "Unsupported parameter: temperature, response_format"),
    "gateway": Reply(502, b"<html>Bad gateway</html>"),
    "page": Reply(200, b"<html>Sign in</html>"),
    "unbilled words": completion("Top up your account.", usage=None),
}
NEVER_ERRORS = [failure(503), failure(402), failure(429, headers={"Retry-After": "3600"})]
each_failure = pytest.mark.parametrize("reply", FAILURES.values(), ids=FAILURES)

pytestmark = pytest.mark.slow


def test_a_turn_whose_reply_cannot_be_finished_is_an_error_and_the_rest_are_judged(bench, server):
    server.script = failing([0], FAILURES["unfinished"])
    bench.configure(server.settings("concurrency = 1"))
    bench.drop(distinct(40))
    assert (bench.quality("run").status, tally(bench)) == (0, (39, 0, 1, 0))
    reason = bench.value("select reason from judged_scores where turn_id = 't0'")
    assert reason.startswith("truncated")
    assert "max_output_tokens" in reason


def test_an_outage_is_told_once_and_its_turns_are_judged_when_it_ends(bench, server):
    server.script = lambda seen: USAGE_LIMIT
    bench.drop(distinct(40))
    printed = bench.quality("run")
    assert (printed.status, tally(bench)) == (3, (0, 0, 0, 40))
    assert "40 turns left pending: every call to the judge fails" in printed.err
    assert "usage limits" in bench.quality("status").out
    server.script = lambda seen: None
    assert (bench.quality("run").status, tally(bench)) == (0, (40, 0, 0, 0))


@each_failure
def test_an_outage_saves_nothing_however_few_turns_are_due(bench, server, reply):
    server.script = lambda seen: reply
    bench.configure(server.settings("concurrency = 2\nmax_retries = 1"))
    assert kinds(judge(bench, cases(1))) == (0, 0, 1)
    before = len(server.seen)
    assert kinds(judge(bench, cases(40))) == (0, 0, 40)
    assert len({seen.text for seen in server.seen[before:]}) == 2  # one turn, and a probe
    server.script = lambda seen: None
    assert kinds(judge(bench, cases(40))[:2]) == (2, 0, 0)


@each_failure
def test_ten_neighbours_that_fail_alike_are_errors_and_halt_nothing(bench, server, reply):
    server.script = failing(range(10), reply)
    bench.configure(server.settings("concurrency = 1\nmax_retries = 0"))
    outcomes = judge(bench, cases(14))
    assert (kinds(outcomes[:10]), kinds(outcomes[10:])) == ((0, 10, 0), (4, 0, 0))
    assert not any("[judge] api_key_env" in error.reason for error in outcomes[:10])
    healthy = [seen for seen in server.seen if seen.data["question"] in ("Q10?", "Q13?")]
    assert all({"temperature", "response_format"} <= seen.body.keys() for seen in healthy)


@pytest.mark.parametrize("reply", NEVER_ERRORS, ids=lambda reply: str(reply.status))
def test_turns_that_can_only_wait_halt_nothing(bench, server, reply):
    server.script = failing(range(10), reply)
    bench.configure(server.settings("concurrency = 1\nmax_retries = 0"))
    assert kinds(judge(bench, cases(14))) == (4, 0, 10)


def test_a_probe_that_can_never_succeed_halts_nothing_for_good(bench, server):
    server.script = lambda seen: (seen.is_probe or '"Q0?"' in seen.text) and failure(401)
    bench.configure(server.settings("concurrency = 1"))
    assert any(kinds(judge(bench, cases(6)))[0] == 5 for _ in range(20))


@pytest.mark.parametrize(
    "reply", [completion("I am a teapot."), completion("{", "length")], ids=["words", "cut off"]
)
def test_paid_replies_that_all_fail_stop_the_run_and_later_runs_pay_little(bench, server, reply):
    server.script = lambda seen: reply
    bench.configure(server.settings("concurrency = 2\nmax_retries = 0"))
    assert kinds(judge(bench, cases(40))) == (0, 0, 40)
    assert (paid := len(server.seen)) <= 11
    assert kinds(judge(bench, cases(40))) == (0, 0, 40)
    assert len(server.seen) == paid + 2


def test_failures_in_a_row_are_counted_across_runs(bench, server):
    server.script = lambda seen: completion("I am a teapot.")
    found = [kinds(judge(bench, cases(1, start))) for start in range(3)]
    assert found == [(0, 1, 0), (0, 0, 1), (0, 0, 1)]


def test_a_gateways_cache_cannot_answer_the_probe(bench, server):
    server.script = failing([0], failure(400))
    assert kinds(judge(bench, cases(1))) == (0, 1, 0)
    server.script = lambda seen: not (seen.is_probe and seen.attempt > 1) and USAGE_LIMIT
    assert kinds(judge(bench, cases(1, start=1))) == (0, 0, 1)


def test_a_server_that_refuses_every_other_call_blames_no_turn(bench, server):
    calls = count()
    server.script = lambda seen: not seen.is_probe and next(calls) % 2 and USAGE_LIMIT
    bench.configure(server.settings("concurrency = 1"))
    assert kinds(judge(bench, cases(24))) == (24, 0, 0)


def test_errors_that_an_outage_left_are_mended_by_one_request_made_at_any_time(bench, server):
    server.script = failing(range(3), USAGE_LIMIT)
    bench.run(distinct(3))
    assert tally(bench) == (0, 0, 3, 0)
    server.script = lambda seen: USAGE_LIMIT
    assert bench.quality("rejudge", "--errors").status == 3
    server.script = lambda seen: None
    bench.run()
    assert tally(bench) == (3, 0, 0, 0)


def test_a_saved_reply_to_a_cut_prompt_is_an_error_when_it_is_read_again(bench, server):
    (case,) = cases(1)
    long = [case._replace(exchange=case.exchange._replace(question="Why is it so? " * 5_000))]
    assert kinds(judge(bench, long)) == (1, 0, 0)
    (saved,) = bench.project.state.read(JUDGE_REPLIES.select())
    cut = saved.reply.replace('"prompt_tokens": 100', '"prompt_tokens": 2050')
    with bench.project.state.transaction() as connection:
        ledger.save(connection, saved.key, [saved.turn_key], ledger.new_reply(cut, None, 0))
    assert (kinds(judge(bench, long)), len(server.seen)) == ((0, 1, 0), 1)


@pytest.mark.parametrize("is_batch", [False, True], ids=["live", "batch"])
def test_after_any_outage_every_healthy_turn_is_scored(bench, server, is_batch):
    for seed in range(100):
        draw = random.Random(seed)
        size = draw.choice([1, 2, 5, 12, 24])
        replies = [*FAILURES.values(), completion("No."), completion("{", "length")]
        faults = {n: draw.choice(replies) for n in range(size) if draw.random() < 0.15}
        if draw.random() < 0.3:
            faults |= dict.fromkeys(range(min(10, size)), draw.choice(replies))
        start = draw.randrange(size + 4)
        outage = range(start, start + draw.choice([1, 3, 9, 30, 10**6]))
        if is_batch and start < size:  # one failed line among good ones is its turn's error
            outage = range(max(start - 1, 0), outage.stop + 1)
        down = draw.choice([*FAILURES.values(), *NEVER_ERRORS])
        limits = f"concurrency = {draw.choice([1, 4, 16])}\nmax_retries = {draw.randrange(3)}"
        batch = "batch = true\nbatch_wait_seconds = 0" if is_batch else ""
        bench.configure(server.settings(f"{limits}\n{batch}").replace('"m"', f'"m{seed}"'))
        server.seen.clear()
        server.on_batch = server.finish_batch
        for is_over in (False, False, True, True, True):
            if is_over or not server.seen:
                server.script = troubled(faults, () if is_over else outage, down)
            outcomes = judge(bench, cases(size))
            errors = {n for n, outcome in enumerate(outcomes) if isinstance(outcome, Failure)}
            assert errors <= faults.keys(), seed
        scored = {n for n, outcome in enumerate(outcomes) if isinstance(outcome, Judgement)}
        assert (scored, errors) == ({*range(size)} - faults.keys(), faults.keys()), seed
        assert not any(server.files.values()), seed


def troubled(faults, outage, down):
    """A script in which the calls with the outage's numbers fail, and the faulty turns always."""
    calls, replies = count(), {f"Q{n}?": reply for n, reply in faults.items()}
    return lambda seen: down if next(calls) in outage else replies.get(seen.data["question"])
