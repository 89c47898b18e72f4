"""The whole set on this machine, started by deploy/cluster.py. One test, since that is costly."""

import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import dagster as dg
import psutil
import pytest
import redis

from quality_pipeline.hosting.instance import open_instance
from quality_pipeline.ingest.stage import ingest
from quality_pipeline.pipeline import STAGES
from quality_pipeline.progress import Progress
from quality_pipeline.warehouse.files import Files
from quality_pipeline.warehouse.shard_results import SHARD_FOLDER
from quality_pipeline.warehouse.state_tables import BODY_READS, LEASES
from quality_pipeline_tests.judge_server import JudgeServer
from quality_pipeline_tests.scoring.llm.common import distinct
from quality_pipeline_tests.scoring.llm.test_cost import CENT_A_CALL
from quality_pipeline_tests.support import REPOSITORY, program, shared, unavailable
from quality_pipeline_tests.workbench import derived_tables, turn

pytestmark = pytest.mark.slow


class Cluster:
    def __init__(self, bench, data, monkeypatch):
        self.bench, self.data, self._monkeypatch = bench, Path(data), monkeypatch

    def script(self, action):
        script = [sys.executable, REPOSITORY / "deploy/cluster.py", action]
        command = [*script, self.bench.directory, "--data", self.data]
        printed = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
        for line in printed.splitlines():
            self._monkeypatch.setenv(*shlex.split(line)[1].split("=", 1))

    def pid(self, name):
        return int((self.data / f"{name}.pid").read_text().split()[0])

    def start_run(self):
        command = [sys.executable, "-m", "quality_pipeline", "run"]
        return subprocess.Popen(
            command, cwd=self.bench.directory, stderr=subprocess.PIPE, text=True
        )

    def finish(self, run):
        said = run.communicate(timeout=600)[1]
        return run.returncode, said

    def run(self):
        return self.finish(self.start_run())


@pytest.fixture
def cluster(bench, monkeypatch):
    program("weed"), program("redis-server")
    if not (shutil.which("initdb") or any(Path("/usr/lib/postgresql").glob("*/bin/initdb"))):
        unavailable("Postgres is not installed")
    monkeypatch.setenv("QUALITY_DAGSTER_URL", "")  # opening the instance sets it
    # Not under pytest's folder, which Postgres's user cannot enter.
    with tempfile.TemporaryDirectory() as data:
        cluster = Cluster(bench, data, monkeypatch)
        try:
            yield cluster
        finally:
            cluster.script("stop")


def test_the_cluster_gives_the_local_tables_and_keeps_the_judges_limits(bench, cluster):
    ingest(bench.project, [shared("data/labelled/ragtruth_qa.jsonl.zst")], Progress())
    local = bench.quality("run")
    tables = derived_tables(bench)
    assert local.status == 0
    assert len(tables["judged_scores"]) == 522

    cluster.script("start")
    assert bench.quality("move").status == 0
    assert derived_tables(bench) == tables
    forget_derived_tables(bench)
    status, said = cluster.run()
    assert (status, said) == (0, local.err[local.err.index("Read ") :]), said
    assert derived_tables(bench) == tables
    assert_two_shards_read_each_turn_once(bench, len(tables["extracted_turns"]))

    forget_derived_tables(bench)
    run = cluster.start_run()
    killed_step = kill_a_worker_that_judges(bench, run)
    assert cluster.finish(run)[0] == 0
    assert derived_tables(bench) == tables
    assert steps_started(bench).count(killed_step) == 2
    assert Files(bench.project.warehouse).sizes(SHARD_FOLDER) == {}

    cluster.script("start")  # only the dead worker
    assert_the_judges_limits_hold(bench, cluster)
    assert_no_text_or_password_left_the_warehouse(bench)
    assert_absent_workers_and_redis_are_named(cluster)


def assert_absent_workers_and_redis_are_named(cluster):
    for name in ("worker-1", "worker-2"):
        os.killpg(cluster.pid(name), signal.SIGKILL)
    status, said = cluster.run()
    assert (status, "error: no worker has answered" in said) == (3, True), said
    os.kill(cluster.pid("redis"), signal.SIGKILL)
    status, said = cluster.run()
    assert (status, "error: cannot use the Redis in QUALITY_BROKER_URL" in said) == (3, True), said
    assert "Traceback" not in said


def forget_derived_tables(bench):
    for stage in STAGES:
        Files(bench.project.warehouse).remove(stage.output.name)
    with bench.project.state.transaction() as connection:
        connection.execute(BODY_READS.delete())


def assert_two_shards_read_each_turn_once(bench, turns):
    reads = bench.project.state.read(BODY_READS.select())
    sizes = {
        purpose: [len(json.loads(read.turns)) for read in reads if read.purpose == purpose]
        for purpose in ("extraction", "judging")
    }
    assert [*map(len, sizes.values())] == [2, 2]
    assert sum(sizes["extraction"]) == turns >= sum(sizes["judging"])


def kill_a_worker_that_judges(bench, run):
    state, judging = bench.project.state, LEASES.c.name.contains("judged_scores")
    while not (held := state.read(LEASES.select().where(judging))):
        assert run.poll() is None, run.stderr.read()
        time.sleep(0.1)
    os.killpg(psutil.Process(held[0].pid).ppid(), signal.SIGKILL)
    return f"judged_scores.shard_judged_scores[{held[0].name.split()[-1]}]"


def steps_started(bench):
    with open_instance(bench.project) as instance:
        (run,) = instance.get_runs(limit=1)
        return [e.step_key for e in instance.all_logs(run.run_id, dg.DagsterEventType.STEP_START)]


def assert_the_judges_limits_hold(bench, cluster):
    settings = bench.directory / "quality.toml"
    with JudgeServer() as server:
        server.script = lambda seen: time.sleep(0.4)
        judge = server.settings(f"{CENT_A_CALL}concurrency = 3\ndaily_budget_usd = 0.4")
        settings.write_text(settings.read_text() + judge)
        day = bench.value("select max(day) from extracted_turns")  # so that one run does it all
        twins = [turn(f"twin{n}", question=f"Q{n}?", day=day) for n in range(60)]
        bench.drop([*distinct(60, day=day), *twins])
        status, said = cluster.run()
        server.shutdown()
    assert status == 3, said
    assert "80 turns graded" in said
    assert "Made 40 calls" in said
    assert "40 turns left pending: [judge] daily_budget_usd" in said
    assert len(server.seen) == len({seen.text for seen in server.seen}) == 40
    assert server.most_in_flight == 3
    assert bench.project.pending_reason().startswith("[judge] daily_budget_usd")


def assert_no_text_or_password_left_the_warehouse(bench):
    with open_instance(bench.project) as instance:
        assert "Postgres" in type(instance.run_storage).__name__
        events = [e for run in instance.get_runs() for e in instance.all_logs(run.run_id)]
        written = "".join(map(dg.serialize_value, [*events, instance.get_ref()]))
    with redis.from_url(os.environ["QUALITY_BROKER_URL"]) as broker:
        results = [broker.get(key).decode() for key in broker.scan_iter("*task-meta*")]
    assert len(results) > 15
    for secret in ("opens at nine", os.environ["AWS_SECRET_ACCESS_KEY"]):
        assert secret not in written + "".join(results)
