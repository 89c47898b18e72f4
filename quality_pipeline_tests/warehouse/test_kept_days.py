import time
from datetime import date

import polars as pl
import pytest

from quality_pipeline.reports.browsing import Filters
from quality_pipeline.reports.turn_list import list_turns
from quality_pipeline.triage.inbox import list_inbox
from quality_pipeline.warehouse import kept_days
from quality_pipeline.warehouse.catalogue import EXTRACTED_TURNS
from quality_pipeline_tests.workbench import INVENTED, turn

FIRST, SECOND = date(2026, 3, 1), date(2026, 3, 2)


@pytest.fixture
def days_read(bench):
    """Asks for both days' turns, and gives the days that had to be read for it."""
    bench.run([turn("a", day=FIRST), turn("b", day=SECOND)])

    def ask():
        turns, read = bench.project.open(EXTRACTED_TURNS), []

        def rows_of(days):
            read.extend(days)
            return turns.scan(days).select("day", "turn_id").collect()

        parts = kept_days.kept_days(bench.directory, turns, [], [FIRST, SECOND], rows_of)
        assert sorted(rows["day"][0] for rows in parts) == [FIRST, SECOND]
        return sorted(read)

    return ask


def test_only_a_day_that_has_changed_is_read_again(bench, days_read):
    assert days_read() == [FIRST, SECOND]
    assert days_read() == []
    bench.run([turn("c", day=SECOND)])
    assert days_read() == [SECOND]


def test_days_that_find_no_room_are_read_each_time(days_read, monkeypatch):
    monkeypatch.setattr(kept_days, "MOST_BYTES", 0)
    assert days_read() == days_read() == [FIRST, SECOND]


def test_days_with_no_rows_take_room_too(bench, days_read, monkeypatch):
    monkeypatch.setattr(kept_days, "_STORE", store := kept_days._Store())
    monkeypatch.setattr(kept_days, "MOST_BYTES", 10_000)
    turns, empty = bench.project.open(EXTRACTED_TURNS), pl.DataFrame(schema={"day": pl.Date})
    for tool in range(100):
        assert [*kept_days.kept_days(tool, turns, [], [FIRST], lambda _: empty)]
    assert 0 < len(store._days) < 100


def test_a_day_in_use_holds_none_of_the_text_erased_from_another(bench, monkeypatch):
    monkeypatch.setattr(kept_days, "_STORE", store := kept_days._Store())
    secret = "Where is my Zanzibarquartz parcel?"
    hers = turn("b", day=SECOND, question=secret, rating="down", rating_reason=secret)
    others = turn("a", day=FIRST, rating="up", rating_reason="It was quick and it was right")
    bench.run([others, hers, turn("c", day=SECOND)])

    def holds_it():
        list_turns(bench.project, Filters(), None, None, search="e")
        list_inbox(bench.project)
        tables = [
            d.rows.to_arrow(compat_level=pl.CompatLevel.newest()) for d in store._days.values()
        ]
        buffers = (
            b for t in tables for column in t.columns for c in column.chunks for b in c.buffers()
        )
        return any(b"Zanzibarquartz" in buffer.to_pybytes() for buffer in filter(None, buffers))

    assert holds_it()
    assert bench.quality("erase", "--turn", "b", "--yes").status == 0
    assert not holds_it()


def test_days_that_nobody_asks_for_leave_the_memory(days_read, monkeypatch):
    monkeypatch.setattr(kept_days, "_STORE", store := kept_days._Store())
    monkeypatch.setattr(kept_days, "IDLE_SECONDS", 0.1)
    days_read()
    deadline = time.monotonic() + 30
    while store._days and time.monotonic() < deadline:
        time.sleep(0.05)
    assert days_read() == [FIRST, SECOND]


@pytest.mark.parametrize("is_hosted", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_lists_follow_a_new_turn_a_revision_a_rating_and_an_erasure(bench, request, is_hosted):
    if is_hosted:
        bench.configure(request.getfixturevalue("hosted"))

    def shown():
        listed, found = (
            list_turns(bench.project, Filters(), None, None, search=search)[0]
            for search in (None, "penguins")
        )
        lists = listed, found, list_inbox(bench.project).items
        return ["".join(sorted(row["turn_id"] for row in rows)) for rows in lists]

    bench.run([turn("a", day=FIRST), turn("b", INVENTED, day=SECOND)])
    assert shown() == ["ab", "b", "b"]
    bench.run([turn("c", INVENTED, day=FIRST), turn("b", day=SECOND)])
    assert shown() == ["abc", "c", "c"]
    assert bench.quality("rate", "a", "down").status == 0
    assert shown() == ["abc", "c", "ac"]
    assert bench.quality("erase", "--turn", "c", "--yes").status == 0
    assert shown() == ["ab", "", "a"]


def test_an_archived_project_is_listed_before_any_run(bench, recorded):
    _, total = list_turns(bench.project, Filters(), None, None, with_text=True)
    assert total == len(recorded["extracted_turns"])
    assert list_inbox(bench.project).items


def test_ties_at_the_end_of_a_page_keep_their_order(bench):
    latencies = {"a": 9, "b": 5, "c": 5, "d": 5, "e": None, "f": None}
    bench.run([turn(name, latency_ms=ms) for name, ms in reversed(latencies.items())])
    for size in (1, 2, 5):
        pages = [
            list_turns(bench.project, Filters(), None, None, order="latency", size=size, skip=skip)
            for skip in range(0, 7, size)
        ]
        assert [row["turn_id"] for rows, _ in pages for row in rows] == [*latencies]
        assert {total for _, total in pages} == {6}
