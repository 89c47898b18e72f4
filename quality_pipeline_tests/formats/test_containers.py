import gzip
import json
import subprocess
import sys

import pytest
import zstandard
from hypothesis import given, settings
from hypothesis import strategies as st
from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

from quality_pipeline.config import Settings
from quality_pipeline.formats.containers import (
    entries,
    json_documents,
    json_lines,
    log_file,
    open_container,
)
from quality_pipeline.ingest.cursors import as_new
from quality_pipeline.ingest.discovery import find_files
from quality_pipeline.ingest.log_files import read_batches
from quality_pipeline.progress import Progress
from quality_pipeline_tests.workbench import turn

RECORDS = [turn("a", 'He said "}] \\" ok'), turn("b", "é\\"), turn("c")]
LINES = [json.dumps(record) for record in RECORDS]
LAYOUTS = {
    "array": json.dumps(RECORDS),
    "pretty array": json.dumps(RECORDS, indent=2),
    "array of lines": "[\n" + ",\n".join(LINES) + "\n]",
    "array that opens on its first record": "[" + ",\n".join(LINES) + "]",
    "pretty objects": "\n".join(json.dumps(record, indent=1) for record in RECORDS),
    "unindented objects": "\n".join(json.dumps(record, indent=0) for record in RECORDS),
    "an array on each line": f"[{LINES[0]}]\n[{LINES[1]}, {LINES[2]}]\n",
    "carriage returns": "\r".join(LINES),
    "Windows": "\ufeff" + json.dumps(RECORDS, indent=4).replace("\n", "\r\n"),
    "blank lines first": "\n\n" + "\n".join(LINES),
}


def entries_in(path, content):
    path.write_bytes(content)
    with log_file.open_log(path) as file:
        return [*open_container(file, path.name, Settings(), json_lines.Bookmark()).entries]


@pytest.mark.parametrize("chunk", [7, entries.CHUNK_BYTES])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_json_gives_the_same_records_in_any_layout(tmp_path, monkeypatch, layout, chunk):
    for reader in (json_documents, json_lines):
        monkeypatch.setattr(reader, "CHUNK_BYTES", chunk)
    for content in (LAYOUTS[layout].encode(), gzip.compress(LAYOUTS[layout].encode())):
        assert [entry.value for entry in entries_in(tmp_path / "log", content)] == RECORDS


@pytest.mark.parametrize("first", ["Export of March", '{"id": "cut', 'swer": "x"}', '{"tags": ['])
def test_a_bad_first_line_costs_only_itself(tmp_path, first):
    found = entries_in(tmp_path / "app.log", "\n".join([first, *LINES]).encode())
    assert [entry.value for entry in found[1:]] == RECORDS


def test_a_long_export_is_read_an_item_at_a_time_inside_its_envelope(tmp_path):
    export = {"data": [{"n": [1]}, {"n": 2}], "meta": {"pages": [{"n": 3}]}}
    found = entries_in(tmp_path / "log", json.dumps(export, indent=1).encode())
    assert [entry.value for entry in found] == [{"data": [{"n": [1]}]}, {"data": [{"n": 2}]}]


def test_in_an_array_a_bad_or_huge_or_cut_record_costs_only_itself(tmp_path, monkeypatch):
    monkeypatch.setattr(entries, "MAX_RECORD_BYTES", 1000)
    items = [LINES[0], '{"a": oops}', json.dumps({"a": "x" * 5000}), LINES[1], LINES[2][:30]]
    found = entries_in(tmp_path / "log", ("[\n" + ",\n".join(items)).encode())
    assert [entry.line for entry in found] == [2, 3, 4, 5, 6]
    assert [found[0].value, found[3].value] == RECORDS[:2]
    reasons = [str(found[index].value) for index in (1, 2, 4)]
    assert all(map(str.__contains__, reasons, ["not JSON", "longer than", "ends inside"]))


@pytest.mark.parametrize(("depth", "is_refused"), [(150, False), (300, True), (100_000, True)])
def test_nesting_has_a_limit(tmp_path, depth, is_refused):
    deep = '{"answer": "a", "x": ' + "[" * depth + "]" * depth + "}"
    first, second = entries_in(tmp_path / "log", f"{deep}\n{LINES[0]}\n".encode())
    assert ("nested more than" in str(first.value), second.value) == (is_refused, RECORDS[0])


def test_a_file_that_expands_without_end_is_left_after_its_records(bench, tmp_path, monkeypatch):
    monkeypatch.setattr(log_file, "EXPANSION_FLOOR_BYTES", 2**22)
    (tmp_path / "log").write_bytes(zstandard.compress(LINES[0].encode() + b"\n" * 2**26))
    assert bench.run(paths=[tmp_path / "log"]).counts["added"] == 1
    assert "expands more than" in bench.value("select reason from rejected_records")


def protobuf(*names):
    traces = TracesData()
    for name in names:
        traces.resource_spans.add().scope_spans.add().spans.add(name=name, trace_id=b"t" * 16)
    return traces.SerializeToString()


def framed(*batches):
    return b"".join(len(batch).to_bytes(4) + batch for batch in batches)


AS_JSON = b'{"resourceSpans": [{"scopeSpans": [{"spans": [{"name": "a"}]}]}]}'
BINARY = [
    protobuf("a", "b" * 300),
    framed(protobuf("a"), protobuf("b" * 300)),
    framed(zstandard.compress(AS_JSON), zstandard.compress(protobuf("b" * 300))),
]


@pytest.mark.parametrize("content", BINARY, ids=["request", "frames", "zstd frames"])
def test_otlp_is_read_as_protobuf_and_in_the_collectors_frames(tmp_path, content):
    found = [entry.value["resourceSpans"][0] for entry in entries_in(tmp_path / "log", content)]
    assert [batch["scopeSpans"][0]["spans"][0]["name"] for batch in found] == ["a", "b" * 300]


@settings(max_examples=200)
@given(st.sampled_from([*BINARY, *map(str.encode, LAYOUTS.values())]), st.data())
def test_a_mutated_file_gives_records_or_reasons(tmp_path_factory, content, data):
    start = data.draw(st.integers(0, len(content)))
    end = data.draw(st.integers(start, min(start + 20, len(content))))
    path = tmp_path_factory.getbasetemp() / "mutated"
    path.write_bytes(content[:start] + data.draw(st.binary(max_size=4)) + content[end:])
    progress = Progress()
    batches = [*read_batches(as_new(find_files([path])), Settings(), progress)]
    assert progress.input.unusable or any(batch.events for batch in batches)
    reasons = [rejection.reason for batch in batches for rejection in batch.rejections]
    assert not [reason for reason in reasons if "Error:" in reason]


def test_an_unknown_format_shows_its_keys_and_ours(bench, tmp_path):
    (tmp_path / "log").write_text('{"level": "info", "bot_reply": "Hi"}\n')
    printed = bench.quality("inspect", tmp_path / "log")
    assert printed.status == 2
    assert all(word in printed.err for word in ("level, bot_reply", "Ragas", "[columns]"))


def test_inspect_names_the_format_and_what_to_set_when_contexts_are_missing(bench):
    said = bench.quality("inspect", bench.drop([turn("a", contexts=None)])).err
    assert "turn records, in JSON Lines" in said
    assert "1 with an answer, 0 with contexts" in said
    assert "[markers] context_start" in said


def test_a_pipe_can_be_read(tmp_path):
    command = [
        sys.executable,
        "-m",
        "quality_pipeline",
        "inspect",
        "/dev/stdin",
        "--format",
        "jsonl",
    ]
    content = gzip.compress("\n".join(LINES).encode())
    done = subprocess.run(command, input=content, cwd=tmp_path, capture_output=True, check=True)
    assert len(done.stdout.splitlines()) == 3


def test_the_dates_of_a_json_array_prove_their_own_order(bench, tmp_path):
    records = [turn("a", time="03/04/2026"), turn("b", time="25/04/2026")]
    (tmp_path / "log.json").write_text(json.dumps(records))
    rows = bench.quality("inspect", tmp_path / "log.json", "--format", "jsonl").rows
    assert [row["day"] for row in rows] == ["2026-04-03", "2026-04-25"]
