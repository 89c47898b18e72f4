import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from quality_pipeline.warehouse import leases
from quality_pipeline.warehouse.state_tables import LEASES
from quality_pipeline_tests.support import eventually

_HOLDER = """
import sys, pathlib
from quality_pipeline.warehouse.project import Project
with Project(pathlib.Path(sys.argv[1])).exclusive("work", 0) as is_ours:
    print(is_ours, flush=True)
    input()
"""

pytestmark = pytest.mark.slow


@pytest.fixture(params=["sqlite", "postgres"])
def project(request, bench):
    if request.param == "postgres":
        bench.configure("[storage]\n" + request.getfixturevalue("hosted_state"))
    return bench.project


def can_take(project):
    with project.exclusive("work", 0) as is_ours:
        return is_ours


def test_one_holder_at_a_time(project):
    inside = []

    def work(_):
        with project.exclusive("work", 60) as is_ours:
            inside.append(is_ours)
            time.sleep(0.01)
            return len(inside) == 1 and inside.pop()

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(work, range(20)))


def test_a_killed_holder_on_this_host_is_replaced_at_once(project):
    command = [sys.executable, "-c", _HOLDER, project.directory]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline().strip() == b"True"
        assert not can_take(project)
        holder.kill()
    assert project.state.read(LEASES.select())[0].expires_at > datetime.now(UTC)
    assert can_take(project)


@pytest.mark.parametrize(("seconds_left", "is_free"), [(60, False), (-1, True)])
def test_a_lease_of_another_host_holds_until_it_expires(project, seconds_left, is_free):
    row = {"name": "work", "token": "t", "host": "elsewhere", "pid": 2**30}
    with project.state.transaction() as connection:
        expires_at = datetime.now(UTC) + timedelta(seconds=seconds_left)
        connection.execute(LEASES.insert(), row | {"expires_at": expires_at})
    assert can_take(project) == is_free


def test_a_held_lease_is_renewed(project, monkeypatch):
    monkeypatch.setattr(leases, "LEASE_SECONDS", 0.2)
    with project.exclusive("work", 0):
        (first,) = project.state.read(LEASES.select())
        eventually(
            lambda: project.state.read(LEASES.select())[0].expires_at > first.expires_at, "renewal"
        )
    assert project.state.read(LEASES.select()) == []


def test_no_thread_outlives_a_lease_to_close_the_database_later(project, monkeypatch):
    monkeypatch.setattr(leases, "LEASE_SECONDS", 0.2)
    before, renewing = set(threading.enumerate()), threading.Event()

    def slow_expiry():
        renewing.set()
        time.sleep(0.5)
        return datetime.now(UTC)

    with project.exclusive("work", 0):
        monkeypatch.setattr(leases, "_expiry", slow_expiry)
        assert renewing.wait(60)
    assert set(threading.enumerate()) <= before
    assert project.state.read(LEASES.select()) == []


def test_a_renewal_that_hangs_does_not_hold_the_caller(project, monkeypatch):
    monkeypatch.setattr(leases, "LEASE_SECONDS", 0.2)
    monkeypatch.setattr(leases, "_LAST_RENEWAL_SECONDS", 0.1)
    renewing, thawed, ended = (threading.Event() for _ in range(3))

    def frozen_expiry():
        renewing.set()
        thawed.wait(60)
        ended.set()
        return datetime.now(UTC)

    with project.exclusive("work", 0):
        monkeypatch.setattr(leases, "_expiry", frozen_expiry)
        assert renewing.wait(60)
    assert not ended.is_set()
    thawed.set()
