import multiprocessing
import os
import subprocess
import sys
import time

import psutil
import pytest

from quality_pipeline import process_pool
from quality_pipeline.errors import QualityError
from quality_pipeline_tests.support import eventually
from quality_pipeline_tests.workbench import INVENTED, chat_event, turn, turns

_BUSY_PARENT = """
import os
from quality_pipeline_tests.test_process_pool import wait
from quality_pipeline import process_pool
os.cpu_count = lambda: 2
process_pool.TURNS_A_PART = 1
for _ in process_pool.spread(wait, [0] + [600] * 15, 2):
    print("started", flush=True)
"""


def wait(seconds):
    time.sleep(sum(seconds))


def die(_):
    os._exit(1)


@pytest.fixture(autouse=True)
def _two_cores(monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: 2)


@pytest.mark.slow
def test_two_processes_give_the_tables_of_one(bench, monkeypatch):
    monkeypatch.setattr(process_pool, "TURNS_A_PART", 2)
    bench.drop([*turns("a", 20), *turns("b", 20, INVENTED), chat_event("c", "Be brief.", "Q", "A")])
    bench.drop([turn("a1", INVENTED), turn("b19")])
    queries = ("from extracted_turns", "select * exclude (judged_at) from judged_scores")
    found, pool_uses = [], []
    for count in (1, 2):
        bench.configure(f"[workers]\ncount = {count}")
        process_pool.end_workers()
        bench.run()
        pool_uses.append(len(multiprocessing.active_children()))
        found.append([bench.rows(f"{query} order by turn_id") for query in queries])
        (bench.directory / ".quality").rename(bench.directory / str(count))
    process_pool.end_workers()
    assert (pool_uses, multiprocessing.active_children()) == ([0, 2], [])
    assert len(found[0][1]) == 41
    assert found[0] == found[1]


def process_id(_):
    return os.getpid()


@pytest.mark.parametrize(("length", "is_spread"), [(100, False), (2000, True)])
def test_a_few_thousand_turns_are_spread_only_if_they_are_long(monkeypatch, length, is_spread):
    monkeypatch.setattr(process_pool, "usable_cores", lambda: 2)
    process_pool.end_workers()
    texts = [str(number).ljust(length) for number in range(4000)]
    assert (os.getpid() not in process_pool.spread(process_id, texts, 2)) == is_spread
    process_pool.end_workers()


def test_a_dead_worker_is_a_clear_error_and_the_next_try_works():
    with pytest.raises(QualityError, match="a worker process died"):
        [*process_pool.spread(die, range(8000), 2)]
    assert [*process_pool.spread(min, range(8000), 2)] == [*range(0, 8000, 500)]


@pytest.mark.slow
def test_workers_end_when_their_parent_is_killed():
    command = [sys.executable, "-c", _BUSY_PARENT]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as parent:
        assert parent.stdout.readline()
        workers = psutil.Process(parent.pid).children()
        parent.kill()
    assert len(workers) >= 2
    eventually(lambda: all(map(_has_ended, workers)), "the workers' end", seconds=60)


def _has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
