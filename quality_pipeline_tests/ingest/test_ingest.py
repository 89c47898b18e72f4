import gzip
import json
from datetime import UTC, date, datetime, timedelta

import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st

from quality_pipeline.config import InputSettings
from quality_pipeline.formats.containers import entries
from quality_pipeline.formats.records.record import check_record
from quality_pipeline.ingest import batches
from quality_pipeline.ingest.discovery import find_files
from quality_pipeline.ingest.events import make_event, new_rows
from quality_pipeline.warehouse.catalogue import RAW_EVENTS
from quality_pipeline_tests.support import write_jsonl
from quality_pipeline_tests.workbench import INVENTED, turn, turns


def lines(records, end="\n"):
    return "".join(json.dumps(record) + end for record in records).encode()


@pytest.mark.parametrize(
    ("name", "encode"),
    [
        ("a.jsonl.gz", gzip.compress),
        ("a.jsonl.zst", zstandard.compress),
        ("misnamed.jsonl", gzip.compress),
        ("A.JSONL.ZST", zstandard.compress),
        ("bom.jsonl", lambda data: b"\xef\xbb\xbf" + data),
        ("crlf.jsonl", lambda data: data.replace(b"\n", b"\r\n\r\n")),
        ("unended.jsonl", bytes.rstrip),
        ("frames.zst", lambda data: b"".join(map(zstandard.compress, data.splitlines(True)))),
    ],
)
def test_a_file_gives_the_same_records_however_it_is_saved(bench, tmp_path, name, encode):
    (tmp_path / name).write_bytes(encode(lines(turns("t", 3))))
    counts = bench.run(paths=[tmp_path / name]).counts
    assert (counts["added"], counts["rejected"]) == (3, 0)


def test_bodies_are_stored_as_zstd(bench):
    bench.run([turn("a")])
    assert json.loads(zstandard.decompress(bench.value("select body from raw_events"))) == turn("a")


def test_bad_lines_are_set_aside_with_their_place_and_reason(bench, tmp_path):
    bad = [b"{oops", b"[1]", b'{"question": "q"}', b'{"answer": "\xff"}', b"[" * 100_000]
    bad += [lines([turn("x", time=time)], "") for time in ("soon", "2019-01-01", "2999-01-01")]
    path = tmp_path / "mixed.jsonl"
    path.write_bytes(lines([turn("a")]) + b"\n".join(bad) + b"\n" + lines([turn("b")]))
    bench.run(paths=[path])
    assert bench.value("select count(*) from judged_scores") == 2
    rejected = bench.values("select source, line, reason from rejected_records order by line")
    assert [row[:2] for row in rejected] == [(str(path), line) for line in range(2, 10)]
    expected = ["not JSON", "object", "`answer`", "UTF-8", "nested", "date", "first_day", "future"]
    assert all(part in row[2] for part, row in zip(expected, rejected, strict=True)), rejected


@pytest.mark.parametrize("compress", [gzip.compress, zstandard.compress])
def test_a_cut_off_archive_is_reported(bench, tmp_path, compress):
    path = tmp_path / "cut"
    path.write_bytes(compress(lines(turns("t", 3000)))[:-30])
    progress = bench.run(paths=[path])
    assert progress.counts["added"] > 0
    assert "cannot be read further" in bench.value("select max(reason) from rejected_records")


def test_an_overlong_line_is_refused_and_the_rest_go_on(bench, monkeypatch):
    monkeypatch.setattr(entries, "MAX_RECORD_BYTES", 1000)
    bench.run([turn("a"), turn("long", "x" * 5000), turn("b")])
    assert bench.values("select event_id, line from raw_events order by 1") == [("a", 1), ("b", 3)]
    assert "longer than the limit" in bench.value("select reason from rejected_records")


def test_a_repaired_file_clears_its_rejections(bench):
    bench.drop([turn("a"), turn("b", time="soon")], "log.jsonl")
    bench.run()
    bench.drop([turn("a"), turn("b")], "log.jsonl")
    counts = bench.run().counts
    assert (counts["added"], counts["duplicates"]) == (1, 1)
    assert bench.rows("from rejected_records") == []


def test_a_call_logged_twice_is_one_answer_and_is_paid_for_once(bench):
    """As in BerriAI/litellm#14340."""
    first = turn("call-1", cost_usd=0.25)
    again = first | {"time": "2026-03-02T10:00:00.004Z"}
    counts = bench.run([first, again, first | {"id": "call-2"}, first]).counts
    assert (counts["added"], counts["revisions"], counts["duplicates"]) == (2, 1, 1)
    assert bench.values("select turns, cost_usd from daily_aggregates") == [(2, 0.5)]


def test_a_revision_is_the_turn_and_keeps_its_first_day(bench):
    bench.run([turn("a")])
    counts = bench.run([turn("a", INVENTED, day="2026-03-09")]).counts
    assert (counts["revisions"], counts["ok"]) == (1, 1)
    assert bench.value("select count(*) from raw_events") == 2
    assert bench.values("select day, answer from extracted_turns") == [(date(2026, 3, 2), INVENTED)]
    assert bench.values("select turns, faithfulness_mean from daily_aggregates") == [(1, 0)]


def test_a_revision_that_the_judge_cannot_see_is_not_judged_again(bench):
    bench.run([turn("a")])
    assert bench.run([turn("a", rating="down", prompt_version="v2")]).counts["ok"] == 0
    assert bench.values("select prompt_version, graded from daily_aggregates") == [("v2", 1)]


def test_the_same_id_in_two_apps_is_two_turns(bench):
    bench.run([turn("a"), turn("a", app="desk"), turn("a", app=None)])
    assert bench.value("select count(*) from judged_scores") == 3


def test_a_record_without_id_or_time_is_taken_once_at_the_time_of_ingestion(bench):
    record = turn(None, time=None)
    bench.run([record])
    assert bench.run([dict(reversed(record.items()))]).counts["duplicates"] == 1
    assert datetime.now(UTC) - bench.value("select time from raw_events") < timedelta(hours=1)


def test_duplicates_are_found_across_batches(bench, monkeypatch):
    monkeypatch.setattr(batches, "BATCH_ROWS", 4)
    counts = bench.run([*turns("t", 6), *turns("t", 6), turn("t0", INVENTED)]).counts
    assert (counts["added"], counts["duplicates"], counts["revisions"]) == (6, 6, 1)
    assert bench.value("select answer from extracted_turns where turn_id = 't0'") == INVENTED


@given(st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from("xy")), min_size=1), st.data())
def test_where_the_input_is_split_does_not_change_what_is_stored(pairs, data):
    events = [make_event(check_record(turn(*pair)), "f", 1, InputSettings()) for pair in pairs]
    cut = data.draw(st.integers(0, len(events)))
    whole = new_rows(events, RAW_EVENTS.empty().lazy())
    first = new_rows(events[:cut], RAW_EVENTS.empty().lazy())
    parts = first.vstack(new_rows(events[cut:], first.lazy()))
    kept = ["record_hash", "is_revision"]
    assert parts[kept].equals(whole[kept])
    assert whole.height == len({*pairs})


def test_rotated_and_numbered_files_are_read_oldest_first_and_links_are_followed(tmp_path):
    names = [
        "a.log.10.gz",
        "a.log.2",
        "a.log",
        "b.log-20260301",
        "b.log",
        "c-9.jsonl",
        "c-10.jsonl",
    ]
    logs = tmp_path / "logs"
    for path in [*(logs / name for name in names), tmp_path / "elsewhere/z.jsonl"]:
        write_jsonl(path, [])
    (logs / "pod").symlink_to(tmp_path / "elsewhere")
    (logs / "loop").symlink_to(logs)
    assert [file.path.name for file in find_files([logs])] == [*names, "z.jsonl"]


def test_a_run_with_no_file_tells_an_empty_project_from_a_full_one(bench):
    assert "There is no input yet" in bench.quality("run").err
    path = bench.drop([turn("a")])
    bench.run()
    path.unlink()
    assert "There is no new input, and what is stored is up to date" in bench.quality("run").err
