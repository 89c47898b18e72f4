"""Keeps Dagster's code server, UI and daemon, and the updater, for as long as `quality serve` runs.

They share this process's group, which ends at once if `quality serve` is killed outright.
"""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

UPDATER_VARIABLE = "QUALITY_UPDATER"  # set where there is one
PAUSE_AFTER_CRASH_SECONDS = 60

_QUIET = ("--log-level", "warning")
# Or the process that holds our code would end when the computer has slept for half a minute.
_PATIENT = ("--heartbeat-ttl", str(10**8))
_ENDED = "One of Dagster's processes has ended."


def main(module: str, host: str, port: str) -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    threading.Thread(target=_end_with_parent, daemon=True).start()
    if UPDATER_VARIABLE in os.environ:
        threading.Thread(target=_keep_an_updater, daemon=True).start()
    running: list[subprocess.Popen[bytes]] = []

    def start(*arguments: str | Path) -> None:
        command = [sys.executable, "-m", "quality_pipeline.hosting.unhurried", *arguments]
        running.append(subprocess.Popen(command, stdin=subprocess.DEVNULL))

    def wait_until(is_done: Callable[[], bool]) -> None:
        while not is_done():
            time.sleep(0.25)
            if any(process.poll() is not None for process in running):
                sys.exit(_ENDED)

    with TemporaryDirectory() as folder, ExitStack() as ending:
        ending.callback(_stop, running)
        socket, workspace = Path(folder, "code"), Path(folder, "workspace.yaml")
        server = {"socket": str(socket), "location_name": module}
        workspace.write_text(json.dumps({"load_from": [{"grpc_server": server}]}))
        code = "-m", module, "--socket", socket
        start("dagster", "code-server", "start", *code, *_PATIENT, *_QUIET)
        wait_until(socket.exists)
        place = "--host", host, "--port", port
        start("dagster_webserver", "-w", workspace, *place, "--dagster-log-level", "warning")
        start("dagster._daemon", "run", "-w", workspace, *_QUIET)
        # The code server's child holds our code. Reload replaces it, but nothing does if it dies.
        code_server = psutil.Process(running[0].pid)
        while holders := code_server.children():
            wait_until(lambda: not any(holder.is_running() for holder in holders))
        sys.exit(_ENDED)


def _stop(running: list[subprocess.Popen[bytes]]) -> None:
    """Lets them tidy up. The updater is left to the kill, or its run would count as a failure."""
    for process in running:
        process.terminate()
    with suppress(subprocess.TimeoutExpired):
        for process in running:
            process.wait(1)


def _end_with_parent() -> None:
    os.read(0, 1)  # the parent holds the pipe's other end, and never writes
    os.killpg(os.getpid(), signal.SIGKILL)


def _keep_an_updater() -> None:
    command = [sys.executable, "-m", "quality_pipeline.hosting.updater"]
    while True:
        has_crashed = subprocess.call(command, stdin=subprocess.DEVNULL)
        time.sleep(PAUSE_AFTER_CRASH_SECONDS if has_crashed else 0)


if __name__ == "__main__":
    main(*sys.argv[1:])
