"""A full disk, and Postgres or S3 going away: one message, no damage, and the next run finishes."""

import errno
import gzip
import io
import os
import resource
import threading
from contextlib import contextmanager

import polars as pl
import pytest

from quality_pipeline.defs import assets
from quality_pipeline.hosting import launcher, runner
from quality_pipeline.monitor import evaluation
from quality_pipeline.monitor.firings import RULE_FAILED
from quality_pipeline.pipeline import STAGES
from quality_pipeline.scoring.backends.llm import live
from quality_pipeline.warehouse.outages import StorageError, file_cause
from quality_pipeline.warehouse.stages import Stage
from quality_pipeline_tests.context.manifests import WORKED
from quality_pipeline_tests.proxy import Proxy
from quality_pipeline_tests.scoring.llm.common import distinct, tally
from quality_pipeline_tests.workbench import INVENTED, derived_tables, turn, turns

TURNS = turns("t", 20, INVENTED, context_manifest=WORKED)
MOMENTS = {
    "set-up": (launcher, "open_instance"),
    "raw_events": (assets, "take_in"),
    "history": (assets, "_checked"),  # Dagster's storage is the next to be written
    **{stage.output.name: (Stage, "advance") for stage in STAGES},
    "watch": (runner, "watch"),
}

pytestmark = pytest.mark.slow


@contextmanager
def at(moment, act):
    owner, name = MOMENTS[moment]
    original = getattr(owner, name)

    def call(first, *rest, **named):
        if owner is not Stage or first.output.name == moment:
            act()
        return original(first, *rest, **named)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(owner, name, call)
        yield


def complaint(printed):
    assert (printed.status, printed.err.count("\n")) == (3, 1), printed.err
    assert printed.err.startswith("error: cannot ")
    assert "only-for-tests" not in printed.err
    return printed.err


def assert_the_next_run_finishes(bench):
    assert bench.quality("run").status == 0
    recovered = derived_tables(bench)
    bench.directory /= "undisturbed"
    bench.run(TURNS)
    assert all(recovered.values())
    assert recovered == derived_tables(bench)


@pytest.fixture(autouse=True)
def _no_progress_lines(monkeypatch):
    monkeypatch.setattr("quality_pipeline.cli.progress.LINE_SECONDS", float("inf"))


@pytest.fixture
def database(hosted_state, monkeypatch):
    with Proxy(os.environ["QUALITY_DATABASE_URL"]) as proxy:
        monkeypatch.setenv("QUALITY_DATABASE_URL", proxy.url)
        monkeypatch.setattr("dagster_postgres.utils.calculate_delay", lambda **_: 0)
        yield proxy


def test_a_disk_that_fills_in_each_stage(bench, monkeypatch):
    monkeypatch.setattr("quality_pipeline.warehouse.leases.LEASE_SECONDS", 2)  # we stay alive
    bench.drop(TURNS)
    limits, said = resource.getrlimit(resource.RLIMIT_FSIZE), {}
    for moment in MOMENTS:
        with at(moment, lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))):
            try:
                printed = bench.quality("run")
            finally:
                resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        said[moment] = complaint(printed)
    assert "Dagster's storage" in said["history"]
    assert "warehouse/daily_aggregates" in said["daily_aggregates"]
    assert_the_next_run_finishes(bench)


def test_a_file_that_found_no_room_to_be_unpacked_is_read_by_the_next_run(bench, monkeypatch):
    def no_room():
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    pl.DataFrame([turn("a")]).write_parquet(content := io.BytesIO())
    bench.drop([], "log.parquet.gz").write_bytes(gzip.compress(content.getvalue()))
    with monkeypatch.context() as full:
        full.setattr("tempfile.TemporaryFile", no_room)
        with pytest.raises(StorageError, match="No space left"):
            bench.run()
    assert bench.run().counts["added"] == 1


def test_postgres_goes_away(bench, hosted_state, database, caplog):
    def cut():
        database.state = "cut"

    def cut_amid_dagsters_tables(data):
        if b"CREATE TABLE run_tags" in data:
            cut()

    bench.configure(f"[storage]\n{hosted_state}")
    bench.drop(TURNS)
    database.on_request = cut_amid_dagsters_tables
    assert "Dagster's storage" in complaint(bench.quality("run"))
    database.on_request = lambda data: None
    for moment in ("set-up", "history", "judged_scores"):
        database.state = "up"
        with bench.project.state.transaction() as connection:  # their holder, pytest, lives on
            connection.exec_driver_sql("delete from leases")
        with at(moment, cut):
            complaint(bench.quality("run"))
    assert not [line for line in caplog.records if line.levelname in ("WARNING", "ERROR")]
    database.state = "up"
    assert_the_next_run_finishes(bench)


def test_s3_goes_away(bench, hosted, monkeypatch):
    def cut_reads_of_data(data):
        s3.state = "cut" if data.startswith(b"GET") and b".parquet " in data else "up"

    with Proxy(os.environ["AWS_ENDPOINT_URL"]) as s3:
        monkeypatch.setenv("AWS_ENDPOINT_URL", s3.url)
        bench.configure(hosted)
        bench.drop(TURNS)
        for moment in ("set-up", "extracted_turns"):
            s3.state = "up"
            with at(moment, lambda: setattr(s3, "state", "cut")):
                assert "cannot read s3://" in complaint(bench.quality("run"))
        s3.state, s3.on_request = "up", cut_reads_of_data
        for command in (["run"], ["sql", "from raw_events"]):  # Polars, and DuckDB
            assert "the warehouse on S3" in complaint(bench.quality(*command))
        s3.state, s3.on_request = "up", lambda data: None
        assert_the_next_run_finishes(bench)


def test_an_outage_during_a_rule_is_not_stored_as_that_rules_failure(bench, monkeypatch):
    def lost(*_):
        raise OSError("object-store error: Generic S3 error: connection closed")

    with monkeypatch.context() as outage:
        outage.setattr(evaluation, "DAY_RULES", [evaluation.DAY_RULES[0]._replace(read=lost)])
        with pytest.raises(StorageError):
            bench.run(TURNS)
    bench.run()
    rules = {rule for (rule,) in bench.values("select rule from warnings")}
    assert rules
    assert RULE_FAILED not in rules


def test_a_refusal_by_s3_is_told_without_the_signed_request():
    body = "<Error><Code>ExpiredToken</Code><Token-0>secret</Token-0></Error>"
    assert file_cause(OSError(f"Error performing GET - 400 Bad Request: {body}")) == "ExpiredToken"


@pytest.mark.parametrize("cut_at", [b"INSERT INTO judge_replies", b"COMMIT"])
def test_replies_that_have_arrived_survive_a_short_outage(
    bench, server, hosted_state, database, cut_at
):
    def cut_once(data):
        if len(server.seen) > 4 and cut_at in data:
            database.on_request = lambda data: None
            database.state = "deaf" if cut_at == b"COMMIT" else "cut"
            threading.Timer(0.5, setattr, (database, "state", "up")).start()

    budget = "daily_budget_usd = 9\ninput_usd_per_million = 1\noutput_usd_per_million = 1\n"
    limits = "concurrency = 4\n" + (budget if cut_at != b"COMMIT" else "")
    bench.configure(f"{server.settings(limits)}[storage]\n{hosted_state}")
    database.on_request = cut_once
    bench.run(distinct(12))
    assert database.on_request is not cut_once
    assert (tally(bench)[0], len(server.seen)) == (12, 12)
    assert bench.value("select calls from judge_spend") == 12


def test_a_long_outage_stops_the_calls(bench, server, hosted_state, database, monkeypatch):
    monkeypatch.setattr(live, "DATABASE_WAIT_SECONDS", 0.2)
    server.script = lambda seen: setattr(database, "state", "cut")
    bench.configure(f"{server.settings('concurrency = 2')}[storage]\n{hosted_state}")
    with pytest.raises(StorageError, match="cannot use the database"):
        bench.run(distinct(12))
    assert len(server.seen) <= 2
