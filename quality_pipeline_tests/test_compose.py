"""deploy/compose.yaml as Compose reads it, and its S3 services' own commands on loopback."""

import json
import os
import re
import socket
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import botocore.exceptions
import psutil
import pytest

from quality_pipeline.warehouse.files import Files
from quality_pipeline_tests.s3 import s3_client
from quality_pipeline_tests.support import REPOSITORY, eventually, free_port, program

REQUIRED = {
    "QUALITY_PROJECT": "/srv/shop",
    "QUALITY_USER": "1000:1000",
    "QUALITY_PASSWORD": "onlyfortests",
    "QUALITY_READ_TOKENS": "reading-token-0123",
    "QUALITY_SEND_TOKENS": "sending-token-0123",
}

pytestmark = pytest.mark.slow


def services(**variables):
    command = [program("docker-compose"), "-f", "deploy/compose.yaml", "config", "--format=json"]
    read = subprocess.run(
        command, cwd=REPOSITORY, env=REQUIRED | variables, capture_output=True, text=True
    )
    assert (read.returncode, read.stderr) == (0, "")
    return json.loads(read.stdout.replace("$$", "$"))["services"]


def test_secrets_reach_the_server_and_the_workers(tmp_path):
    in_file = {"OUR_SLACK_URL": "https://slack.test/a$b", "LANGFUSE_SECRET_KEY": "from-the-file"}
    lines = (f"{name}='{value}'\n" for name, value in (in_file | {"OPENAI_API_KEY": "old"}).items())
    (tmp_path / "secrets").write_text("".join(lines))
    exported = {"OPENAI_API_KEY": "new", "LANGFUSE_PUBLIC_KEY": "pk", "QUALITY_VIEW_TOKENS": "v"}
    found = services(QUALITY_SECRETS=str(tmp_path / "secrets"), **exported)
    for name in ("serve", "worker"):
        assert (in_file | exported).items() <= found[name]["environment"].items()
    assert "OUR_SLACK_URL" not in str([found[name] for name in found.keys() - {"serve", "worker"}])


def test_the_services_suit_an_older_docker_and_a_long_life():
    found = services()
    assert " --allowed-host serve" in " ".join(found["serve"]["command"])
    for service in found.values():
        assert "start_interval" not in service.get("healthcheck", {})  # Docker 25 brought it
        assert "restart" not in service or service["logging"] == {"driver": "local"}


@contextmanager
def running(command, folder, environment):
    environment = environment | {"PATH": os.environ["PATH"]}
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with psutil.Popen(command, cwd=folder, env=environment, **quiet) as process:
        try:
            yield process
        finally:
            process.kill()


def test_seaweedfs_takes_only_signed_requests_makes_its_bucket_once_and_frees_bytes(monkeypatch):
    found = services()
    weed, bucket = found["seaweedfs"], found["bucket"]
    assert (weed["network_mode"], "ports" in found["s3"]) == ("none", False)
    parts = ("master", "volume", "filer", "s3")
    ports = {f"{part}.port{kind}": free_port() for part in parts for kind in ("", ".grpc")}
    relay_port = free_port()
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())  # short enough for a socket
        local = {
            "/data": folder,
            "127.0.0.1:8333": f"127.0.0.1:{ports['s3.port']}",
            ":9333": f":{ports['master.port']}.{ports['master.port.grpc']}",
            "LISTEN:8333": f"LISTEN:{relay_port},bind=127.0.0.1",
        }

        def here(words):
            for there, ours in local.items():
                words = [word.replace(there, ours) for word in words]
            return words

        def succeeds(words):
            return not subprocess.run(here(words), cwd=folder, timeout=120).returncode

        command = [
            program("weed"),
            *here(weed["command"]),
            *(f"-{k}={v}" for k, v in ports.items()),
        ]
        server = stack.enter_context(running(command, folder, weed["environment"]))
        _, checker, *check = weed["healthcheck"]["test"]
        eventually(lambda: succeeds([program(checker), "--no-proxy", *check]), "SeaweedFS")
        listening = [c for c in server.net_connections("tcp") if c.status == psutil.CONN_LISTEN]
        assert {found.laddr.ip for found in listening} == {"127.0.0.1"}

        stack.enter_context(running([program("socat"), *here(found["s3"]["command"])], folder, {}))
        eventually(lambda: accepts(relay_port), "the relay")
        keys = {k: v for k, v in found["serve"]["environment"].items() if k.startswith("AWS_")}
        keys["AWS_ENDPOINT_URL"] = f"http://127.0.0.1:{relay_port}"
        for name, value in keys.items():
            monkeypatch.setenv(name, value)
        assert s3_client(keys).list_buckets()["Buckets"] == []  # the health check made none

        assert succeeds(bucket["entrypoint"] + bucket["command"])
        files = Files("s3://quality/warehouse")
        assert files.sizes() == {}
        files.write("rows", content := os.urandom(6_000_000))
        versioning = {"Bucket": "quality", "VersioningConfiguration": {"Status": "Suspended"}}
        s3_client(keys).put_bucket_versioning(**versioning)  # which remaking the bucket would lose
        assert succeeds(bucket["entrypoint"] + bucket["command"])
        assert s3_client(keys).get_bucket_versioning(Bucket="quality")["Status"] == "Suspended"
        assert files.read("rows") == content
        with pytest.raises(botocore.exceptions.ClientError, match="SignatureDoesNotMatch"):
            s3_client(keys | {"AWS_SECRET_ACCESS_KEY": "wrong"}).list_buckets()
        assert not succeeds(
            [checker, "--no-proxy", *check[:-1], f"{keys['AWS_ENDPOINT_URL']}/quality"]
        )

        files.write("erased", secret := os.urandom(1000))
        s3_client(keys).delete_object(Bucket="quality", Key="warehouse/erased")
        assert holds(folder, secret)
        guide = (REPOSITORY / "docs/how-to/privacy.md").read_text(encoding="utf-8")
        (documented,) = re.findall(r"(?m)^echo .*\n.*weed shell.*", guide)
        inside = "docker compose -f deploy/compose.yaml exec -T seaweedfs "
        assert inside in documented
        freeing = ["sh", "-c", documented.replace(inside, "")]
        # The server takes some seconds to mark a deleted object's bytes as garbage.
        eventually(lambda: succeeds(freeing) and not holds(folder, secret), "the vacuum")
        assert files.read("rows") == content


def holds(folder, content):
    return any(content in path.read_bytes() for path in Path(folder).rglob("*") if path.is_file())


def accepts(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True
