"""`quality serve` as a real process."""

import os
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import dagster as dg
import httpx2
import psutil
import pytest
from opentelemetry.exporter.otlp.proto.http import Compression
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

from quality_pipeline.defs.ownership import UPDATER_TAG
from quality_pipeline.hosting.instance import open_instance
from quality_pipeline_tests.support import eventually, free_port, unavailable
from quality_pipeline_tests.workbench import GROUNDED, INVENTED, turn

LINKS = "{assetNodes {metadataEntries {... on UrlMetadataEntry {url}}}}"
JOB_RUNS = """{repositoriesOrError {... on RepositoryConnection {nodes {
    jobs {name runs {id}} sensors {name sensorState {runs {id}}}}}}}"""
RELOAD = """mutation {reloadRepositoryLocation(
    repositoryLocationName: "quality_pipeline.definitions") {__typename}}"""
AGAIN = """mutation {launchRunReexecution(
    reexecutionParams: {parentRunId: "%s", strategy: ALL_STEPS}) {__typename}}"""
SLOW_FUNCTION = """
import pathlib, time
def slow(answer):
    pathlib.Path(__file__).with_name("called").touch()
    time.sleep(600)
"""
SLOW_SCORER = """
[scorers.slow]
type = "python"
function = "slow.py:slow"
timeout_seconds = 600
"""

pytestmark = pytest.mark.slow


def answers(url):
    with suppress(httpx2.TransportError):
        return httpx2.get(url, timeout=60).is_success


def descendants(bench):
    """Found by the folder they inherit, so that one that left its group counts too."""
    if not Path("/proc/self/cwd").exists():
        unavailable("/proc is missing")
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if (process / "cwd").readlink().is_relative_to(bench.directory):
                found.append(int(process.name))
    return [pid for pid in found if pid != os.getpid()]


@contextmanager
def serving(bench, *options):
    url = f"http://127.0.0.1:{(port := free_port())}"
    command = [sys.executable, "-m", "quality_pipeline", "serve", "--port", str(port), *options]
    with subprocess.Popen(command, cwd=bench.directory, stderr=subprocess.PIPE, text=True) as child:
        try:
            eventually(lambda: child.poll() is not None or answers(f"{url}/healthz"), "the server")
            yield child, url
        finally:
            child.terminate()


@pytest.fixture
def dagster_url(bench):
    bench.configure(f"[serve]\ndagster_port = {(port := free_port())}")
    return f"http://127.0.0.1:{port}"


def ask(dagster_url, query):
    return httpx2.post(f"{dagster_url}/graphql", json={"query": query}, timeout=60).json()["data"]


def with_runs(dagster_url):
    """The jobs and sensors whose pages list a run."""
    (found,) = ask(dagster_url, JOB_RUNS)["repositoriesOrError"]["nodes"]
    owners = [*found["jobs"], *found["sensors"]]
    return {owner["name"] for owner in owners if owner.get("sensorState", owner)["runs"]}


def send_trace(url):
    provider = TracerProvider(resource=Resource({"service.name": "shop"}))
    exporter = OTLPSpanExporter(f"{url}/v1/traces", compression=Compression.Gzip, timeout=60)
    provider.add_span_processor(BatchSpanProcessor(exporter))
    tracer, kind = provider.get_tracer("shop"), "openinference.span.kind"
    said = {"input.value": "When does the shop open?", "output.value": f"{GROUNDED} {INVENTED}"}
    found = {kind: "RETRIEVER", "retrieval.documents.0.document.content": GROUNDED}
    with tracer.start_as_current_span("answer", attributes={kind: "CHAIN"} | said) as root:
        tracer.start_span("search", attributes=found).end()
        tracer.start_span("write", attributes={kind: "LLM"} | said).end()
    provider.shutdown()
    return f"{root.get_span_context().trace_id:032x}"


def assert_one_environment_and_a_quiet_log(bench):
    processes = {}
    for pid in descendants(bench):
        with suppress(psutil.NoSuchProcess), (process := psutil.Process(pid)).oneshot():
            processes[" ".join(process.cmdline())] = process.cwd(), process.environ()
    assert {variables["JUDGE_KEY"] for _, variables in processes.values()} == {"exported"}
    assert not any("ONLY_IN_FILE" in variables for _, variables in processes.values())
    (code_server,) = (folder for line, (folder, _) in processes.items() if "api grpc" in line)
    assert code_server == str(bench.directory)  # which its runs inherit
    log = (bench.project.state_directory / "dagster.log").read_text()
    assert "DEBUG" not in log
    assert "PreviewWarning" not in log


def test_an_exported_trace_is_judged_and_sigterm_stops_everything(bench, dagster_url, monkeypatch):
    monkeypatch.setenv("JUDGE_KEY", "exported")
    monkeypatch.setenv("QUALITY_READ_TOKENS", "ana:" + "k" * 32)
    (bench.directory / ".env").write_text("JUDGE_KEY=stale\nONLY_IN_FILE=1\n")
    with serving(bench) as (child, url):
        trace_id = send_trace(url)
        query = "select turn_id, faithfulness from judged_scores"
        assert eventually(lambda: bench.values(query), "a score") == [(trace_id, 0.5)]
        assert dagster_url in httpx2.get(f"{url}/turns/{trace_id}", timeout=60).text
        eventually(lambda: answers(f"{dagster_url}/server_info"), "Dagster's UI")
        assert url in str(ask(dagster_url, LINKS))
        assert with_runs(dagster_url) >= {"ingest", "update_days", "new_input", "days_to_update"}
        assert_one_environment_and_a_quiet_log(bench)
        second = bench.quality("serve", "--port", free_port())
        assert (second.status, "in use" in second.err) == (2, True)

        (bench.directory / "slow.py").write_text(SLOW_FUNCTION)
        bench.configure(SLOW_SCORER)  # which a new updater takes up
        httpx2.post(f"{url}/api/events", json=turn("late"), timeout=60).raise_for_status()
        with open_instance(bench.project) as instance:

            def executing():
                return [r for r in instance.get_runs() if r.status.value.startswith("START")]

            eventually((bench.directory / "called").exists, "a run to cut off")
            assert any(UPDATER_TAG in run.tags for run in executing())
            assert len(descendants(bench)) >= 5
            child.send_signal(signal.SIGTERM)
            assert child.wait(120) == 0
            eventually(lambda: not descendants(bench), "every process to end", 10)
            assert executing() == []
            assert not any(run.is_failure for run in instance.get_runs())
        said = child.stderr.read()
        assert ".env is not read" in said
        assert "Tokens are set, but loopback asks for none" in said
    bench.configure("")
    bench.run()
    assert bench.value("select count(*) from judged_scores") == 2


def test_when_dagster_dies_the_dashboard_stops_and_says_so(bench, dagster_url):
    with serving(bench) as (child, _):
        (dagster,) = Path(f"/proc/{child.pid}/task/{child.pid}/children").read_text().split()
        os.kill(int(dagster), signal.SIGKILL)
        assert child.wait(120) == 3
        assert "Dagster stopped" in child.stderr.read()
        eventually(lambda: not descendants(bench), "every process to end", 10)


def test_the_ui_can_reexecute_a_run_that_it_did_not_launch(bench, dagster_url):
    bench.drop([turn("a")])
    with serving(bench), open_instance(bench.project) as instance:
        done = dg.RunsFilter(job_name="update_days", statuses=[dg.DagsterRunStatus.SUCCESS])
        (first,) = eventually(lambda: instance.get_runs(done), "the updater's run")
        eventually(lambda: answers(f"{dagster_url}/server_info"), "Dagster's UI")
        assert "LaunchRunSuccess" in str(ask(dagster_url, AGAIN % first.run_id))
        eventually(lambda: any(run.parent_run_id for run in instance.get_runs(done)), "the second")


def test_the_process_with_our_code_may_be_reloaded_but_not_die(bench, dagster_url):
    def holders():
        found = psutil.Process(child.pid).children(recursive=True)
        with suppress(psutil.NoSuchProcess):
            return [process for process in found if "grpc" in process.cmdline()]

    with serving(bench) as (child, _):
        eventually(lambda: answers(f"{dagster_url}/server_info"), "Dagster's UI")
        (first,) = eventually(holders, "the first process")
        words = first.cmdline()
        assert int(words[words.index("--heartbeat-timeout") + 1]) > 30 * 86_400  # a long sleep
        ask(dagster_url, RELOAD)
        eventually(lambda: not first.is_running(), "the first process to end")
        assert ask(dagster_url, LINKS)["assetNodes"]
        (second,) = eventually(holders, "the second process")
        assert child.poll() is None
        second.kill()
        assert child.wait(120) == 3
        eventually(lambda: not descendants(bench), "every process to end", 10)


def test_dagster_does_not_outlive_a_killed_server(bench, dagster_url):
    with serving(bench) as (child, _):
        eventually(lambda: len(descendants(bench)) >= 4, "Dagster's processes")
        child.kill()
        eventually(lambda: not descendants(bench), "every process to end", 30)


def test_without_dagster_it_says_what_takes_the_data_and_ctrl_c_stops_it(bench):
    with serving(bench, "--no-dagster") as (child, _):
        assert descendants(bench) == [child.pid]
        child.send_signal(signal.SIGINT)
        assert child.wait(120) == 0
        said = child.stderr.read()
    assert "wait for `quality run`" in said
    assert "Traceback" not in said


def test_an_allowed_host_is_answered_to(bench, monkeypatch):
    monkeypatch.setenv("QUALITY_READ_TOKENS", "only-for-these-tests")
    with serving(bench, "--no-dagster", "--allowed-host", "serve") as (_, url):
        replies = [
            httpx2.get(f"{url}/healthz", headers={"Host": f"{name}:8000"}, timeout=60)
            for name in ("serve", "other")
        ]
    assert [reply.status_code for reply in replies] == [200, 403]
    refused = bench.quality("serve", "--allowed-host", "http://serve")
    assert (refused.status, "takes plain names" in refused.err) == (2, True)


def test_a_busy_port_is_named(bench):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        printed = bench.quality("serve", "--port", port)
    assert printed.status == 2
    assert f"port {port} is in use. Choose another with --port." in printed.err
