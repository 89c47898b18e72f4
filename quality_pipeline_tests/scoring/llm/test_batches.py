"""Batches that are refused, fail or cannot be read, and the files that they leave."""

from datetime import UTC, datetime, timedelta
from urllib.parse import parse_qsl, urlsplit

import msgspec
import pytest

from quality_pipeline.progress import Progress
from quality_pipeline.records import Context
from quality_pipeline.scoring.backends.llm import batch_api, batch_ledger
from quality_pipeline.scoring.backends.llm.backend import tidy_batches
from quality_pipeline.warehouse.state_tables import JUDGE_BATCHES
from quality_pipeline_tests.judge_server import Reply, completion, failure
from quality_pipeline_tests.scoring.llm.common import cases, distinct, failing, judge, kinds, tally

BATCH = "batch = true\nbatch_wait_seconds = 0\n"
REQUEST_BYTES = 2_700

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def _in_batches(bench, server, monkeypatch):
    monkeypatch.setattr(batch_api, "POLL_SECONDS", 0.01)
    bench.configure(server.settings(BATCH))


class Provider:
    """A queue with a cap, whose batches end between runs."""

    def __init__(self, server, cap, code="token_limit_exceeded", message="no", *, at_once=False):
        self.server, self.cap, self.refusals, self.sizes = server, cap, 0, []
        self._said, self._at_once = (code, message), at_once
        server.on_batch = self._admit

    def refuses(self, content):
        running = [batch for batch in self.server.batches if batch["status"] == "in_progress"]
        return sum(len(self.server.files[batch["input_file_id"]]) for batch in running) > self.cap

    def run(self, bench, due, most_runs):
        for _ in range(most_runs):
            if not kinds(outcomes := judge(bench, due))[2]:
                break
            for batch in self.server.batches:
                if batch["status"] == "in_progress":
                    self.server.finish_batch(batch)
                elif batch["status"] == "validating":
                    self.server.fail_batch(batch, *self._said)
        return outcomes

    def _admit(self, batch):
        if not self.refuses(content := self.server.files[batch["input_file_id"]]):
            self.sizes.append(len(content.splitlines()))
            return None
        self.refusals += 1
        batch["status"] = "validating"
        return self._at_once and failure(400, self._said[1], code=self._said[0])


def age_batches(bench, days):
    with bench.project.state.transaction() as connection:
        connection.execute(JUDGE_BATCHES.update().values(time=datetime.now(UTC) - timedelta(days)))


def is_tidy(bench, server):
    return not any(server.files.values()) and not batch_ledger.any_rows(bench.project.state)


@pytest.mark.parametrize("at_once", [False, True], ids=["after validation", "at once"])
@pytest.mark.parametrize("code", ["token_limit_exceeded", "unheard_of"])
def test_batches_get_smaller_until_they_fit(bench, server, code, at_once):
    provider = Provider(server, 12 * REQUEST_BYTES, code, at_once=at_once)
    assert kinds(provider.run(bench, cases(40), most_runs=14)) == (40, 0, 0)
    assert sum(not seen.is_probe for seen in server.seen) == 40
    assert is_tidy(bench, server)


@pytest.mark.parametrize(
    "message",
    [
        "Enqueued token limit reached for m. Limit: 8,000 enqueued tokens.",
        "The number of enqueued tokens has surpassed the configured limit of 8K for it.",
    ],
)
def test_a_stated_limit_saves_the_halving(bench, server, message):
    provider = Provider(server, 8_000 * 4, message=message)
    provider.run(bench, cases(100), most_runs=2)
    assert (provider.refusals, len(provider.sizes)) == (1, 1)


def test_the_learnt_size_lasts_and_grows_back(bench, server):
    provider = Provider(server, 6 * REQUEST_BYTES)
    provider.run(bench, cases(16), most_runs=12)
    provider.cap, provider.sizes = 10**9, []
    assert kinds(provider.run(bench, cases(100, start=16), most_runs=10)) == (100, 0, 0)
    assert provider.sizes[0] < 10 < 20 < max(provider.sizes)


@pytest.mark.parametrize("at_once", [False, True], ids=["after validation", "at once"])
@pytest.mark.parametrize("others", [0, 7])
def test_a_request_too_large_for_the_queue_is_one_error(bench, server, at_once, others):
    provider = Provider(server, 10 * REQUEST_BYTES, at_once=at_once)
    huge, *rest = cases(1 + others)
    huge = huge._replace(exchange=huge.exchange._replace(contexts=[Context("word " * 9_000)]))
    outcomes = provider.run(bench, [huge, *rest], most_runs=12)
    assert kinds(outcomes) == (others, 1, 0)
    assert outcomes[0].reason.startswith("too_long")


def test_a_request_for_which_any_batch_is_refused_is_one_error(bench, server):
    provider = Provider(server, 0, "blocked", at_once=True)
    provider.refuses = lambda content: b"Q5?" in content
    outcomes = provider.run(bench, cases(12), most_runs=25)
    assert (kinds(outcomes), outcomes[5].reason[:16]) == ((11, 1, 0), "request_rejected")


def test_a_line_that_the_provider_names_is_taken_out(bench, server):
    def validate(batch):
        lines = server.files[batch["input_file_id"]].splitlines()
        bad = [number for number, line in enumerate(lines, 1) if b"Q5?" in line]
        server.fail_batch(batch, "invalid", line=bad[0]) if bad else server.finish_batch(batch)

    server.on_batch = validate
    assert (kinds(judge(bench, cases(12))), len(server.batches)) == ((11, 1, 0), 4)


@pytest.mark.parametrize("at_once", [False, True], ids=["after validation", "at once"])
@pytest.mark.parametrize("code", ["token_limit_exceeded", "billing_hard_limit_reached"])
@pytest.mark.parametrize("due", [1, 4])
def test_a_provider_that_takes_no_batch_blames_no_turn(bench, server, code, at_once, due):
    provider = Provider(server, 0, code, at_once=at_once)
    assert kinds(provider.run(bench, cases(due), most_runs=7)) == (0, 0, due)
    provider.cap = 10**9
    assert kinds(provider.run(bench, cases(due), most_runs=6)) == (due, 0, 0)
    assert is_tidy(bench, server)


def test_a_batch_whose_every_line_fails_alike_leaves_its_turns_pending(bench, server):
    server.script, server.on_batch = lambda seen: failure(400, "Key expired"), server.finish_batch
    bench.drop(distinct(10))
    printed = bench.quality("run")
    assert (printed.status, tally(bench), len(server.batches)) == (3, (0, 0, 0, 10), 1)
    assert "Key expired" in printed.err
    server.script = lambda seen: None
    assert kinds(judge(bench, cases(10))) == (10, 0, 0)


def test_lines_that_fail_again_between_good_probes_are_errors(bench, server):
    server.script = failing(range(10), failure(400, code="context_length_exceeded"))
    assert kinds(Provider(server, 10**9).run(bench, cases(10), most_runs=4)) == (0, 10, 0)


def test_while_paid_lines_all_fail_only_a_few_are_sent_again(bench, server):
    server.script, server.on_batch = lambda seen: completion("No."), server.finish_batch
    assert [kinds(judge(bench, cases(30))) for _ in range(2)] == [(0, 0, 30)] * 2
    assert len(server.seen) == 30 + 8 + 2
    assert server.seen[-2].body["temperature"] > 0


def test_two_refused_parameters_are_both_left_out_though_each_run_sees_one(bench, server):
    def script(seen):
        names = [name for name in ("temperature", "max_completion_tokens") if name in seen.body]
        return names and failure(400, f"Unsupported parameter: '{names[0]}'.", param=names[0])

    server.script = script
    assert kinds(Provider(server, 10**9).run(bench, cases(3), most_runs=4)) == (3, 0, 0)


def test_a_refused_batch_does_not_stop_live_calls(bench, server):
    judge(bench, cases(3))
    server.script = lambda seen: failure(401)
    server.finish_batch(server.batches[0])
    server.script = lambda seen: None
    bench.configure(server.settings())
    assert kinds(judge(bench, cases(3))) == (3, 0, 0)


@pytest.mark.parametrize("path", ["batches/batch_0", "files/file_1/content"])
@pytest.mark.parametrize(
    "reply",
    [failure(503), failure(401), Reply(404, b"<html>No</html>"), Reply(200, b"<html>Hi</html>")],
    ids=lambda reply: str(reply.status),
)
def test_an_old_batch_that_cannot_be_read_is_kept(bench, server, path, reply):
    judge(bench, cases(3))
    server.finish_batch(server.batches[0])
    age_batches(bench, days=20)
    page = {"Content-Type": "text/html"} if isinstance(reply.body, bytes) else {}
    server.intercept = lambda method, asked: asked == path and reply._replace(headers=page)
    assert kinds(judge(bench, cases(3))) == (0, 0, 3)
    server.intercept = lambda method, asked: None
    assert (kinds(judge(bench, cases(3))), len(server.batches)) == ((3, 0, 0), 1)


@pytest.mark.parametrize(
    ("path", "message", "days"),
    [
        ("batches/batch_0", "No batch found with id 'batch_0'.", 0),
        ("batches/batch_0", "Resource not found", 4),
        ("files/file_1/content", "Resource not found", 0),
    ],
)
def test_a_batch_that_is_gone_is_sent_again(bench, server, path, message, days):
    judge(bench, cases(3))
    server.finish_batch(server.batches[0])
    age_batches(bench, days)
    server.intercept = lambda method, asked: asked == path and failure(404, message)
    assert kinds(Provider(server, 10**9).run(bench, cases(3), most_runs=3)) == (3, 0, 0)


def test_a_batch_that_the_first_release_sent_is_collected(bench, server):
    judge(bench, cases(3))
    (row,) = batch_ledger.open_batches(bench.project.state)
    calls = {key: entry[:3] for key, entry in batch_ledger.entries_of(row).items()}
    with bench.project.state.transaction() as connection:
        connection.execute(JUDGE_BATCHES.update().values(calls=msgspec.json.encode(calls).decode()))
    server.finish_batch(server.batches[0])
    assert (kinds(judge(bench, cases(3))), len(server.batches)) == ((3, 0, 0), 1)


def test_a_batch_is_made_only_once_its_file_is_ready(bench, server):
    server.polls_until_ready, server.on_batch = 3, server.finish_batch
    assert (kinds(judge(bench, cases(3))), len(server.file_names)) == ((3, 0, 0), 1)


def test_a_file_that_is_never_ready_is_deleted(bench, server, monkeypatch):
    monkeypatch.setattr(batch_api, "FILE_WAIT_SECONDS", 0.05)
    server.polls_until_ready = 10**6
    assert "not ready" in judge(bench, cases(3))[0].reason
    assert is_tidy(bench, server)


@pytest.mark.parametrize("route", ["files", "batches"])
@pytest.mark.parametrize("status", [400, 401, 429, 500, 503])
def test_a_refused_batch_leaves_no_file(bench, server, route, status):
    server.intercept = lambda *asked: asked == ("POST", route) and failure(status)
    assert kinds(judge(bench, cases(3))) == (0, 0, 3)
    assert is_tidy(bench, server)


class Killed(BaseException):
    pass


@pytest.mark.parametrize(
    ("owner", "step"),
    [
        (batch_ledger, "note_ids"),
        (batch_api.BatchApi, "wait_for"),
        (batch_api.BatchApi, "responses"),
        (batch_api.BatchApi, "_delete"),
        (batch_ledger, "forget"),
    ],
)
def test_the_run_after_a_kill_deletes_the_files(bench, server, monkeypatch, owner, step):
    def die(*_, **__):
        raise Killed

    server.on_batch = server.finish_batch
    with monkeypatch.context() as patched:
        patched.setattr(owner, step, die)
        with pytest.raises(Killed):
            judge(bench, cases(3))
    assert (kinds(judge(bench, cases(3))), len(server.seen)) == ((3, 0, 0), 3)
    assert is_tidy(bench, server)


def test_files_that_could_not_be_deleted_are_deleted_later_with_no_turn_due(bench, server):
    server.on_batch = server.finish_batch
    server.intercept = lambda method, path: method == "DELETE" and failure(503)
    assert "could not be deleted" in bench.run(distinct(3)).notes[0]
    assert (tally(bench), is_tidy(bench, server)) == ((3, 0, 0, 0), False)
    server.intercept = lambda method, path: None
    tidy_batches(bench.project, Progress())
    assert is_tidy(bench, server)


@pytest.mark.parametrize(("mode", "route"), [(BATCH, "/v1/batches"), ("", "/v1/chat/completions")])
@pytest.mark.parametrize("named_in", ["settings", "environment"])
def test_a_query_in_the_address_goes_with_every_call(
    bench, server, monkeypatch, named_in, mode, route
):
    address, paths, answer = f"{server.url}?api-version=2025-04-01&team=a%26b", [], server.route
    server.route = lambda method, path, *rest: paths.append(path) or answer(method, path, *rest)
    if named_in == "settings":
        bench.configure(server.settings(mode).replace(server.url, address))
    else:
        monkeypatch.setenv("OPENAI_BASE_URL", address)
        monkeypatch.setenv("OPENAI_API_KEY", "key")
        bench.configure(server.settings(mode).replace(f'base_url = "{server.url}"', ""))
    assert kinds(Provider(server, 40 * REQUEST_BYTES).run(bench, cases(3), 3)) == (3, 0, 0)
    assert route in {urlsplit(path).path for path in paths}
    for path in paths:
        query = dict(parse_qsl(urlsplit(path).query))
        assert (query["api-version"], query["team"]) == ("2025-04-01", "a&b")
