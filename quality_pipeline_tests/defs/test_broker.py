"""A real Redis: over TLS, and when it forgets a step."""

import subprocess
import threading
from contextlib import contextmanager, suppress

import pytest
import redis
import trustme
from celery import signals
from celery.contrib.testing.worker import start_worker

from quality_pipeline.errors import QualityError, UsageError
from quality_pipeline.hosting import cluster
from quality_pipeline.hosting.cluster import WatchedExecutor, WatchedStep
from quality_pipeline_tests.support import eventually, free_port, program

PASSWORD = "only-for-tests"

# With no receiver, a worker takes over the logging of every later test.
signals.setup_logging.connect(lambda **_: None, weak=False)

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """It has a plain port and a TLS port, whose certificate names 127.0.0.1 alone."""
    folder, authority = tmp_path_factory.mktemp("redis"), trustme.CA()
    authority.cert_pem.write_to_path(folder / "our ca.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(folder / "pem")
    port, tls_port = free_port(), free_port()
    options = f"""--bind 127.0.0.1 --port {port} --tls-port {tls_port} --requirepass {PASSWORD}
        --tls-cert-file pem --tls-key-file pem --tls-auth-clients no"""
    client = redis.Redis("127.0.0.1", port, password=PASSWORD)
    client.tls_port, client.authority = tls_port, folder / "our ca.pem"

    def is_up():
        assert process.poll() is None
        with suppress(redis.ConnectionError):
            return client.ping()

    command = [program("redis-server"), *options.split()]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as process:
        try:
            eventually(is_up, "Redis")
            yield client
        finally:
            process.kill()


@pytest.fixture
def executor_on(bench, monkeypatch):
    def make(url):
        monkeypatch.setenv("QUALITY_BROKER_URL", url)
        return WatchedExecutor(bench.project)

    return make


def send_a_step(app):
    with app.connection_for_write() as connection:
        connection.ensure_connection(max_retries=0)


def store_a_result(app):
    app.backend.client.set("result", "1")


@pytest.mark.parametrize("use", [send_a_step, store_a_result])
def test_tls_takes_only_a_trusted_certificate_for_that_host(server, executor_on, use, monkeypatch):
    def connect(host, query=""):
        executor = executor_on(f"rediss://:{PASSWORD}@{host}:{server.tls_port}/0{query}")
        with executor.redis.explaining_failure(), executor.app() as app:
            use(app)

    trusting = f"?ssl_ca_certs={server.authority}"
    connect("127.0.0.1", trusting)
    with pytest.raises(UsageError, match=r"local issuer.*ssl_ca_certs=") as refusal:
        connect("127.0.0.1")
    assert PASSWORD not in str(refusal.value)
    with pytest.raises(UsageError, match=r"Hostname mismatch.*must name the URL's host"):
        connect("localhost", trusting)
    monkeypatch.setenv("SSL_CERT_FILE", str(server.authority))
    connect("127.0.0.1")


@pytest.mark.parametrize(
    ("url", "said"),
    [
        ("", "must be set to a URL"),
        ("amqp://:hunter2@127.0.0.1", "must be set to a URL"),
        ("redis://:hunter2/x@127.0.0.1/0", "must be set to a URL"),
        ("redis://:hunter2@127.0.0.1/zero", "must be set to a URL"),
        ("redis://:hunter2@127.0.0.1/0?ssl_cert_reqs=required", "must start with rediss"),
        ("rediss://:hunter2@127.0.0.1/0?ssl_cert_reqs=yes", "must be required, optional or none"),
        ("rediss://:hunter2@127.0.0.1/0?ssl_ca_certs=absent.pem", "absent.pem, which cannot be"),
    ],
)
def test_a_bad_url_is_named_without_its_password(executor_on, url, said):
    with pytest.raises(UsageError, match=said) as refusal:
        executor_on(url)
    assert "hunter2" not in str(refusal.value)


class Steps:
    """A task that waits until it is let go, sent as Dagster's steps are."""

    def __init__(self, executor):
        self.executor, self.app, self.sent = executor, executor.app(), []
        self.started, self.may_end = threading.Event(), threading.Event()

        @self.app.task(name="step", shared=False)
        def step():
            self.started.set()
            return self.may_end.wait(120)

        self.task = step

    def watch(self):
        return WatchedStep(self.send, "dagster", self.executor)

    def send(self):
        self.sent.append(self.task.apply_async(priority=5, queue="dagster"))
        return self.sent[-1]

    @contextmanager
    def worker(self):
        options = {"pool": "threads", "perform_ping_check": False, "shutdown_timeout": 120}
        with start_worker(self.app, **options):
            try:
                yield
            finally:
                self.may_end.set()


@pytest.fixture
def steps(server, executor_on, monkeypatch):
    monkeypatch.setattr(cluster, "LOOK_SECONDS", 0)
    monkeypatch.setattr(cluster, "SILENCE_SECONDS", 600)
    server.flushall()
    tls = f"127.0.0.1:{server.tls_port}/0?ssl_ca_certs={server.authority}"
    return Steps(executor_on(f"rediss://:{PASSWORD}@{tls}"))


def test_a_step_is_sent_again_only_when_neither_redis_nor_a_worker_has_it(server, steps):
    def look(times):
        assert not any(step.ready() for _ in range(times))
        return len(steps.sent)

    step = steps.watch()
    assert look(3) == 1  # in the queue
    server.flushall()
    assert (look(1), look(1)) == (1, 2)
    with steps.worker():
        assert steps.started.wait(120)
        assert steps.executor.redis.holds(steps.sent[-1], "dagster")  # lent to the worker
        server.flushall()
        assert look(2) == 2  # the worker still has it
        steps.may_end.set()
        assert eventually(lambda: step.ready() and step.get(), "the result")


def test_a_redis_that_keeps_forgetting_fails_the_run(server, steps, monkeypatch):
    monkeypatch.setattr(cluster, "HOLDER_SECONDS", 0.05)
    step = steps.watch()
    for _ in range(2 * cluster.MOST_SENDINGS - 1):
        server.flushall()
        step.ready()
    with pytest.raises(QualityError, match="has lost a step 3 times"):
        step.ready()
