import csv
import gzip
import io
import json
import random
import zipfile
from contextlib import suppress
from datetime import datetime

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import zstandard

from quality_pipeline.config import InputSettings, Settings
from quality_pipeline.errors import RecordError
from quality_pipeline.formats.containers import entries, tables
from quality_pipeline.formats.containers.tables import workbook
from quality_pipeline_tests.extract.records import completion, user

NAMES = ["id", "time", "question", "answer", "contexts", "cost_usd"]
DAYS = [datetime.fromisoformat(f"2026-03-{day}T10:00") for day in ("02", "14", "05")]
ROWS = [
    ["007", DAYS[0], "When; roughly?", 'At "nine",\nor ten.', ["Café | bar", "it's"], 0.125],
    ["12345678901234567890", DAYS[1], "Where?", "", ["Main St"], 1.5],
    ["c", DAYS[2], "Why?", "None", None, None],
]


def cells(lists=json.dumps, times=str, numbers=str):
    return [[*(a, times(t), q, b), c and lists(c), n and numbers(n)] for a, t, q, b, c, n in ROWS]


def as_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue().encode()


def as_xlsx(*sheets):
    book, data = openpyxl.Workbook(write_only=True), io.BytesIO()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(data)
    return data.getvalue()


def as_parquet(columns):
    data = io.BytesIO()
    pq.write_table(pa.table(columns), data, row_group_size=2)
    return data.getvalue()


def read(data, reader=tables.read_delimited, **input_settings):
    found = reader(lambda: io.BytesIO(data), Settings(input=InputSettings(**input_settings)))
    return {line: str(v) if isinstance(v, RecordError) else v for line, v, *_ in found}


CLEAN = [NAMES, *cells()]
TYPED = cells(times=lambda time: time, numbers=float)
COLUMNS = dict(zip(NAMES, map(list, zip(*ROWS, strict=True)), strict=True))
SAVED = {
    "clean.csv": as_csv(CLEAN),
    "german.CSV": b"\xef\xbb\xbfsep=;\r\n"
    + as_csv(
        [
            NAMES,
            *cells(times="{:%d.%m.%Y %H:%M}".format, numbers=lambda n: str(n).replace(".", ",")),
        ],
        delimiter=";",
    ),
    "american.tsv": as_csv([NAMES, *cells(str, "{:%m/%d/%y %I:%M %p}".format)], delimiter="\t"),
    "pipes.txt": as_csv(CLEAN, delimiter="|", lineterminator="\r", quoting=csv.QUOTE_ALL),
    "titled.csv": as_csv(
        [["Answers, March"], ["App", "shop"], [], *CLEAN[:2], [""] * 6, *CLEAN[2:]]
    ),
    "joined.csv": as_csv(CLEAN[:2]) + b"\xef\xbb\xbf" + as_csv([NAMES, *CLEAN[2:]]),
    "capitals.csv": as_csv([[f" {name.title().replace('_', ' ')} " for name in NAMES], *cells()]),
    "margins.csv": as_csv([["", *row, "", ""] for row in CLEAN]),
    "indexed.csv": as_csv([[n - 1 if n else "", *row] for n, row in enumerate(CLEAN)]),
    "packed.csv.gz": gzip.compress(as_csv(CLEAN)),
    "book.xlsx": as_xlsx(
        [["Notes", "by"], ["a", "b"]], [["Title"], NAMES, TYPED[0]], [NAMES, *TYPED[1:]]
    ),
    "typed.parquet": as_parquet(COLUMNS | {"time": pa.array(DAYS, pa.timestamp("ns"))}),
    "packed.parquet.gz": gzip.compress(as_parquet(COLUMNS)),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_table_gives_the_same_turns_however_it_is_saved(bench, name):
    records = [dict(zip(NAMES, row, strict=True)) for row in cells(lists=list, numbers=float)]
    expected = bench.quality("inspect", bench.drop(records), "--format", "jsonl").rows
    (bench.directory / name).write_bytes(SAVED[name])
    assert len(expected) == len(ROWS)
    assert bench.quality("inspect", name, "--format", "jsonl").rows == expected


def test_event_records_in_a_table(bench):
    request = json.dumps({"messages": [user("When?")]})
    response = json.dumps(completion("Today."))
    (bench.directory / "a.csv").write_bytes(as_csv([["request", "response"], [request, response]]))
    packed = {"request_zstd": [zstandard.compress(request.encode())], "response": [response]}
    (bench.directory / "a.parquet").write_bytes(as_parquet(packed))
    for name in ("a.csv", "a.parquet"):
        (turn,) = bench.quality("inspect", name, "--format", "jsonl").rows
        assert (turn["question"], turn["answer"]) == ("When?", "Today.")


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ("2,Why, then?,So", "4 cells where the header has 3"),
        ("2,Why?", "2 cells where the header has 3"),
        ('2,"Why?,So', "stray quote"),
        ('2,"Why" not?,So', "stray quote"),
        ("2,Caf\udce9?,So", "not utf-8 text: save it as UTF-8, or set encoding under [input]"),
        ("2,Why?," + "o" * 300, "longer than the limit"),
        ('2,Why?,"' + "o" * 300 + '"', "longer than the limit"),
    ],
)
@pytest.mark.parametrize("last", ["4,c,d", '4,"c",d'])
def test_a_bad_row_is_set_aside_alone(monkeypatch, row, reason, last):
    monkeypatch.setattr(entries, "MAX_RECORD_BYTES", 200)
    text = f"id,question,answer\n1,a,b\n{row}\n3,a,b\n{last}\n"
    found = read(text.encode(errors="surrogateescape"))
    assert reason in found.pop(3)
    assert {line: row["id"] for line, row in found.items()} == {2: "1", 4: "3", 5: "4"}


def test_a_row_of_totals_is_no_blank_answer():
    found = read(b"id,question,answer,cost_usd\n1,Why?,,2\nTotal,,,2\n")
    assert ["answer" in row for row in found.values()] == [True, False]


def test_long_cells(monkeypatch):
    cell = "A line.\n" * 30_000
    data = as_csv([["id", "answer"], [1, cell], [2, "b"]])
    assert read(data)[2]["answer"] == cell
    monkeypatch.setattr(entries, "MAX_RECORD_BYTES", 1000)
    found = read(data)
    assert "longer than the limit" in found.pop(2)
    assert found == {30_003: {"id": "2", "answer": "b"}}


@pytest.mark.parametrize("half", [b"2,Wh", b'2,Why?,"Because\nof th'])
def test_half_a_last_row_is_set_aside(half):
    found = read(b"id,question,answer\n1,a,b\n" + half)
    assert list(found) == [2, 3]
    assert "unfinished" in found[3]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_the_encoding_is_a_setting(encoding):
    data = "question\tanswer\nCafé?\tOui\n".encode(encoding)
    assert read(data, encoding=encoding) == {2: {"question": "Café?", "answer": "Oui"}}
    assert "set encoding under [input]" in str(read(data))


@pytest.mark.parametrize(
    ("others", "why"), [("", "no date that shows"), ("13/03/2026,a\n03/13/2026,a\n", "both orders")]
)
def test_an_unproven_date_order_names_the_column_and_the_setting(others, why):
    data = f"Created At,answer\n02/03/2026,a\n{others}".encode()
    assert all(part in read(data)[2] for part in ("`Created At`", why, "date_order"))
    assert read(data, date_order="day_first")[2]["Created At"] == "2026-03-02"


def test_the_header_is_found_with_no_known_column():
    assert read(b"Export\n\na.b;Kind;Kind\n1;x;y\n") == {
        4: {"a.b": "1", "Kind": "x", "Kind (2)": "y"}
    }


@pytest.mark.parametrize(
    "data",
    [
        b"Dear all,\nthe logs, as promised, follow.\nThanks\nAnn\n",
        random.Random(0).randbytes(5000),
        b"question,ground_truth,bot_reply\nWhy?,So,Because\nWho?,Me,\n",
    ],
    ids=["prose", "binary", "unknown answer column"],
)
def test_an_unknown_file_gets_the_list_of_formats(bench, data):
    (bench.directory / "file").write_bytes(data)
    printed = bench.quality("inspect", "file")
    assert printed.status == 2
    assert "unknown format" in printed.err
    assert "[columns]" in printed.err


def test_a_zip_bomb_is_refused(monkeypatch):
    monkeypatch.setattr(workbook, "EXPANSION_FLOOR_BYTES", 2**20)
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", b" " * 2**22)
    with pytest.raises(RecordError, match="over the limit"):
        read(data.getvalue(), tables.read_workbook)


def test_nested_parquet_values_are_plain_json():
    kind = pa.list_(pa.struct({"at": pa.timestamp("ns", "UTC"), "score": pa.float64()}))
    hits = pa.array([[{"at": 10**18 + 1, "score": float("nan")}]], kind)
    tags = pa.array([[("a", b"\xff")]], pa.map_(pa.string(), pa.binary()))
    found = read(as_parquet({"hits": hits, "m": tags, "answer": [b"Yes"]}), tables.read_parquet)
    hit = {"at": "2001-09-09T01:46:40+00:00", "score": None}
    assert found == {1: {"hits": [hit], "m": {"a": "/w=="}, "answer": "Yes"}}


@pytest.mark.parametrize(
    ("name", "reader"),
    [
        ("german.CSV", tables.read_delimited),
        ("book.xlsx", tables.read_workbook),
        ("typed.parquet", tables.read_parquet),
    ],
)
def test_no_mutated_file_crashes_a_reader(name, reader):
    chance, rows = random.Random(4), 0
    for _ in range(150):
        data = bytearray(SAVED[name])
        for _ in range(chance.randint(1, 3)):
            at = chance.randrange(len(data))
            data[at : at + chance.choice([0, 1, 1, 1, 9])] = [chance.choice(b'";\n\r\0\xff1')]
        with suppress(RecordError):
            found = read(bytes(data), reader)
            json.dumps(found, allow_nan=False)
            rows += len(found)
    assert rows
