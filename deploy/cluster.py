#!/usr/bin/env python3
"""Starts or stops Postgres, Redis, SeaweedFS and the workers for one project, on loopback.

Run it with the Python that has quality-pipeline[cluster]. `start` starts whatever is not running,
and prints the variables that other commands need:

    eval "$(python deploy/cluster.py start PROJECT)"
"""

import argparse
import json
import os
import random
import secrets
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import time
import tomllib
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

import psutil
import psycopg2
import redis
from msgspec.structs import replace

from quality_pipeline.config import load_settings
from quality_pipeline.digests import digest
from quality_pipeline.errors import QualityError
from quality_pipeline.warehouse.files import Files

SETTINGS = Path(__file__).with_name("quality.toml")
WAIT_SECONDS = 180
GRACE_SECONDS = 20
WEED_PORTS = [
    f"{part}.port{kind}" for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")
]
POSTGRES_USER = "nobody" if os.geteuid() == 0 else None  # Postgres refuses to run as root


class Cluster:
    def __init__(self, project: Path, data: Path) -> None:
        self.project, self.data = project, data

    def start(self) -> dict[str, str]:
        workers = adopt_settings(self.project)
        self.data.mkdir(parents=True, exist_ok=True)
        self.data.chmod(0o711)
        ports, password = self._choices()
        environment = {
            "QUALITY_DATABASE_URL": f"postgresql://quality:{password}@127.0.0.1:{ports['postgres']}/postgres",
            "QUALITY_BROKER_URL": f"redis://:{password}@127.0.0.1:{ports['redis']}/0",
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{ports['s3.port']}",
            "AWS_ALLOW_HTTP": "true",
            "AWS_REGION": "us-east-1",
            "AWS_ACCESS_KEY_ID": "quality",
            "AWS_SECRET_ACCESS_KEY": password,
            "AWS_EC2_METADATA_DISABLED": "true",
        }
        os.environ.update(environment)
        self._start_s3(ports, password)
        self._start_redis(ports["redis"], password)
        self._start_postgres(ports["postgres"], password)
        self._wait("redis", redis.from_url(environment["QUALITY_BROKER_URL"]).ping)
        self._wait("postgres", lambda: psycopg2.connect(environment["QUALITY_DATABASE_URL"]))
        names = [f"worker-{number}" for number in range(1, workers + 1)]
        for name in names:
            worker = [sys.executable, "-m", "quality_pipeline", "worker", "--project", self.project]
            self._spawn(name, worker)
        self._wait("s3", s3_takes_files)
        for name in names:
            self._wait(name, lambda name=name: "is ready" in self._log(name).read_text())
        return environment

    def stop(self) -> None:
        workers = [path.stem for path in self.data.glob("worker-*.pid")]
        for names in (workers, ["postgres", "redis", "s3"]):
            running = [*filter(None, map(self._process, names))]
            for process in running:
                process.send_signal(signal.SIGINT)  # to Postgres, a stop that waits for no client
            for process in psutil.wait_procs(running, GRACE_SECONDS)[1]:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)

    def _choices(self) -> tuple[dict[str, int], str]:
        """Free ports and a password, chosen at the first start."""
        if not (path := self.data / "choices.json").exists():
            ports = dict(zip(("postgres", "redis", *WEED_PORTS), free_ports(), strict=False))
            path.write_text(json.dumps([ports, secrets.token_hex(16)]))
        return json.loads(path.read_text())

    def _start_s3(self, ports: dict[str, int], password: str) -> None:
        (folder := self.data / "s3").mkdir(exist_ok=True)
        keys = {"accessKey": "quality", "secretKey": password}
        identity = {"name": "quality", "credentials": [keys], "actions": ["Admin", "Read", "Write"]}
        (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        options = {name: ports[name] for name in WEED_PORTS} | {
            **{"dir": folder, "ip": "127.0.0.1", "ip.bind": "127.0.0.1"},
            **{"s3": "true", "s3.config": folder / "s3.json", "s3.port.iceberg": 0},
            **{"master.telemetry": "false", "master.volumeSizeLimitMB": 1024, "volume.max": 1000},
            **{"volume.preStopSeconds": 0},
        }
        self._spawn("s3", [program("weed"), "server", *(f"-{k}={v}" for k, v in options.items())])

    def _start_redis(self, port: int, password: str) -> None:
        settings = f"bind 127.0.0.1\nport {port}\nrequirepass {password}\nappendonly yes\n"
        (self.data / "redis.conf").write_text(settings)
        self._spawn("redis", [program("redis-server"), self.data / "redis.conf"])

    def _start_postgres(self, port: int, password: str) -> None:
        (home := self.data / "postgres").mkdir(exist_ok=True)
        if not (home / "data").exists():
            (home / "password").write_text(password)
            for path in (home, home / "password") if POSTGRES_USER else ():
                shutil.chown(path, POSTGRES_USER)
            shutil.rmtree(home / "new", ignore_errors=True)
            options = ["-U", "quality", "-A", "scram-sha-256", f"--pwfile={home}/password"]
            command = [program("initdb"), "-D", home / "new", "-E", "UTF8", *options]
            if self._spawn("postgres", command, POSTGRES_USER).wait():
                raise self._failure("postgres", "could not be set up")
            (home / "new").rename(home / "data")
        options = ["-D", home / "data", "-h", "127.0.0.1", "-p", str(port), "-k", ""]
        self._spawn("postgres", [program("postgres"), *options], POSTGRES_USER)

    def _spawn(
        self, name: str, command: list[str | Path], user: str | None = None
    ) -> psutil.Process:
        if running := self._process(name):
            return running
        with self._log(name).open("wb") as log:
            process = psutil.Popen(
                command,
                cwd=self.data,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                **({"user": user, "group": 65534, "extra_groups": []} if user else {}),
            )
        (self.data / f"{name}.pid").write_text(f"{process.pid} {process.create_time()}")
        return process

    def _process(self, name: str) -> psutil.Process | None:
        """Its start time tells our process from a later one with the same id."""
        with suppress(FileNotFoundError, psutil.NoSuchProcess):
            pid, started = (self.data / f"{name}.pid").read_text().split()
            process = psutil.Process(int(pid))
            is_ours = abs(process.create_time() - float(started)) < 2
            if is_ours and process.status() != psutil.STATUS_ZOMBIE:
                return process
        return None

    def _wait(self, name: str, is_ready: Callable[[], object]) -> None:
        deadline = time.monotonic() + WAIT_SECONDS
        while self._process(name) and time.monotonic() < deadline:
            with suppress(QualityError, redis.RedisError, psycopg2.OperationalError):
                if is_ready():
                    return
            time.sleep(0.3)
        raise self._failure(name, "did not start")

    def _failure(self, name: str, what: str) -> QualityError:
        ending = "\n".join(self._log(name).read_text(errors="replace").splitlines()[-10:])
        return QualityError(f"{name} {what}. The end of {self._log(name)}:\n{ending}")

    def _log(self, name: str) -> Path:
        return self.data / f"{name}.log"


def adopt_settings(project: Path) -> int:
    """Adds our settings to the project's, and gives the number of workers."""
    ours, path = load_settings(SETTINGS.parent), project / SETTINGS.name
    load_settings(project)
    text = path.read_text() if path.exists() else ""
    if not {"storage", "workers"} & tomllib.loads(text.removeprefix("\ufeff")).keys():
        with path.open("a") as file:
            file.write(f"\n{SETTINGS.read_text()}")
        print(f"Added [storage] and [workers] to {path}.", file=sys.stderr)
    theirs = load_settings(project)
    if (theirs.storage, replace(theirs.workers, count=2)) != (ours.storage, ours.workers):
        raise QualityError(f"[storage] and [workers] in {path} must be those of {SETTINGS}.")
    return theirs.workers.count


def free_ports() -> Iterator[int]:
    """Below the range of outgoing connections, one of which could take a port between starts."""
    for port in random.sample(range(20_000, 30_000), 1_000):
        with suppress(OSError):
            socket.create_server(("127.0.0.1", port)).close()
            yield port


def s3_takes_files() -> bool:
    """SeaweedFS makes a bucket at the first write."""
    Files("s3://quality").write("ready", b"x" * 10_000)
    return True


def program(name: str) -> str:
    debian = sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin")), reverse=True)
    if found := shutil.which(name, path=os.pathsep.join([os.environ["PATH"], *debian])):
        return found
    raise QualityError(f"{name} is not installed. docs/how-to/deploy.md says where to get it.")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("action", choices=["start", "stop"])
    parser.add_argument("project", type=Path)
    parser.add_argument("--data", type=Path, help="The folder for the servers' data and logs.")
    given = parser.parse_args()
    project = given.project.resolve()
    # Postgres's user could not enter root's own folders.
    usual = Path("/var/lib/quality-cluster", digest(str(project))[:12]) if POSTGRES_USER else None
    cluster = Cluster(project, (given.data or usual or project / ".quality/cluster").resolve())
    if given.action == "stop":
        cluster.stop()
        return
    if usual and not given.data:
        usual.parent.mkdir(exist_ok=True)
    os.umask(0o077)
    for name, value in cluster.start().items():
        print(f"export {name}={shlex.quote(value)}")
    print(f"Running, with data and logs in {cluster.data}.", file=sys.stderr)


if __name__ == "__main__":
    try:
        main()
    except (QualityError, OSError) as error:
        sys.exit(f"error: {error}")
