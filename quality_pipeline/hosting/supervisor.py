"""Dagster's command line, in a process group that ends if `quality serve` is killed outright."""

import os
import runpy
import signal
import threading


def _end_with_parent() -> None:
    os.read(0, 1)  # the parent holds the pipe's other end, and never writes
    os.killpg(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    threading.Thread(target=_end_with_parent, daemon=True).start()
    runpy.run_module("dagster", run_name="__main__")
