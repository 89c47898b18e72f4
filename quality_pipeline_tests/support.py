"""Helpers that tests of every package use."""

import gc
import importlib
import json
import os
import shutil
import socket
import sys
import time
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).parent.parent

may_use_programs = True  # conftest.py sets it for each test


def unavailable(reason):
    """Skip on a user's machine; fail in CI, where everything must run."""
    if os.environ.get("CI") == "true":
        pytest.fail(reason)
    pytest.skip(reason)


def shared(relative):
    path = REPOSITORY.parent / "shared" / relative
    if not path.exists():
        unavailable(f"../shared/{relative} is missing")
    return path


def load_script(relative):
    """A script as a module, which may import those beside it."""
    path = REPOSITORY / relative
    sys.path.insert(0, str(path.parent))
    try:
        return importlib.import_module(path.stem)
    finally:
        sys.path.remove(str(path.parent))


def program(name):
    assert may_use_programs, f"`make test` needs no {name}, so mark this test slow"
    return shutil.which(name) or unavailable(f"{name} is not installed")


def write_jsonl(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    lines = (json.dumps(record, ensure_ascii=False) + "\n" for record in records)
    path.write_text("".join(lines), encoding="utf-8")
    return path


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def eventually(condition, what, seconds=240):
    """The condition's first true value. The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.5)
    return value


def copy_project(source, target):
    """Copies a folder that holds a state database which this process has used."""
    gc.collect()  # or a dropped connection may close, and delete its log, during the copy
    return shutil.copytree(source, target, dirs_exist_ok=True)
