"""Sheets as they go out, and labels as people send them back."""

import csv

import openpyxl
import pytest

from quality_pipeline_tests.insights.audits.shop import draw, result
from quality_pipeline_tests.workbench import GROUNDED, turn

pytestmark = pytest.mark.slow

LABELS = "select turn_id, hallucinated from audit_labels order by all"
FORMULA = '=HYPERLINK("http://example.com")'


def send(bench, text, name="labels.csv"):
    (bench.directory / name).write_text(text, encoding="utf-8", newline="")
    return bench.quality("audit", "label", name)


@pytest.mark.parametrize(
    "text",
    [
        "turn_id,hallucinated\nbad0,TRUE\ngood0,False\ngood1,\n",
        "\ufeffTurn ID;Hallucinated;Note\r\nbad0; Yes ;hm\r\n\r\n good0 ;n;\r\ngood1;;later\r\n",
        "Our labels\n\nid\thallucinated\nbad0\t1\nbad0\t1.0\ngood0\t0\nother\tmaybe\n",
        '{"turn_id": "bad0", "hallucinated": 1}\n{"turn_id": "good0", "hallucinated": "no"}\n'
        '{"turn_id": "good1", "hallucinated": null}\n',
        '[{"id": "bad0", "hallucinated": true}, {"id": "good0", "hallucinated": 0.0}]',
    ],
)
def test_labels_are_read_as_people_type_them(shop, text):
    draw(shop, 40)
    assert send(shop, text, "labels.txt").status == 0
    assert shop.values(LABELS) == [("bad0", True), ("good0", False)]


def test_an_unclear_file_stores_nothing_and_names_the_cause(shop):
    draw(shop, 40)
    for text, cause in {
        "turn_id,hallucinated\ngood0,no\nbad0,maybe\n": "Row 3: `hallucinated` is 'maybe'",
        "turn_id,hallucinated\nbad0,no\nbad0,yes\n": "opposite label in row 2",
        "turn_id,hallucinated\ngood0,no\nbad0,yes,1\nbad1,no\n": "line 3",
        "turn_id,verdict\nbad0,yes\n": "a value for `hallucinated`",
        "name,hallucinated\nbad0,yes\n": "has a `turn_id`",
        "turn_id,hallucinated,audit_id\nbad0,yes,1\nbad1,yes,2\n": "audits 1 and 2",
        "": "has a `turn_id`",
    }.items():
        printed = send(shop, text)
        assert (printed.status, cause in printed.err) == (2, True), printed.err
    assert "no file" in shop.quality("audit", "label", "missing.csv").err
    assert shop.values(LABELS) == []


def test_apps_that_share_an_id_are_told_apart(bench):
    bench.run([turn("t"), turn("t", app="blog"), turn("t", app=None), turn("u")])
    draw(bench, 4)
    assert "'', 'blog', 'shop'" in send(bench, "turn_id,hallucinated\nt,yes\n").err
    printed = send(bench, "turn_id,app,hallucinated\nt,blog,1\nt,,0\nu,,0\nu,blog,1\n")
    assert "Left out 1 label" in printed.err
    assert bench.values("select app, turn_id, hallucinated from audit_labels order by all") == [
        ("blog", "t", True),
        ("shop", "u", False),
        (None, "t", False),
    ]


@pytest.fixture
def odd(bench):
    long = [{"source": "long.md", "text": f"{GROUNDED} " * 1000 + "The end."}]
    bench.run(
        [
            turn("007", FORMULA, question="Bell\a?"),
            turn("-dash", contexts=long, history=[{"role": "user", "content": "Héllo"}]),
            turn("123456789012345678"),
        ]
    )
    draw(bench, 3)
    return bench


def test_a_workbook_keeps_text_as_text_and_comes_back_to_its_own_audit(odd):
    odd.quality("audit", "sheet", "sheet.xlsx")
    draw(odd, 1)
    book = openpyxl.load_workbook(path := odd.directory / "sheet.xlsx")
    header, *lines = book.active.iter_rows()
    rows = [{name.value: cell for name, cell in zip(header, ln, strict=True)} for ln in lines]
    by_id = {row["turn_id"].value: row for row in rows}
    assert (by_id["007"]["answer"].value, by_id["007"]["answer"].data_type) == (FORMULA, "s")
    assert by_id["-dash"]["contexts, part 3"].value.endswith("The end.")
    assert by_id["-dash"]["history"].value == "user: Héllo"
    assert {row["hallucinated"].value for row in rows} == {None}
    assert odd.value("select count(*) from body_access where purpose = 'audit sheet'") == 3
    for row, typed in zip(by_id.values(), (True, "no", 0), strict=True):
        row["hallucinated"].value = typed
    book.save(path)

    assert "may hold labels" in odd.quality("audit", "sheet", path).err
    assert odd.quality("audit", "label", path).status == 0
    assert result(odd, "--audit", 1)["estimate"] == 1 / 3


def test_a_csv_sheet_survives_what_a_spreadsheet_does_to_its_ids(odd):
    odd.quality("audit", "sheet", "sheet.csv")
    with (path := odd.directory / "sheet.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = [*csv.DictReader(file)]
    assert f"'{FORMULA}" in [row["answer"] for row in rows]
    assert not {"risk", "faithfulness", "claims", "judge_status"} & rows[0].keys()
    saved = {"007": "7", "'-dash": "'-dash", "123456789012345678": "1.23457E+17"}
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, rows[0], delimiter=";")
        writer.writeheader()
        writer.writerows(r | {"turn_id": saved[r["turn_id"]], "hallucinated": "no"} for r in rows)

    assert "Stored 3 labels" in odd.quality("audit", "label", path).err


def test_a_sheet_shows_the_evidence_of_earlier_turns_once(bench):
    said = {"session_id": "s", "contexts": ["Parking is free.", GROUNDED]}
    earlier = [turn(f"t{n}", time=f"2026-03-02T09:0{n}:00Z", **said) for n in range(2)]
    bench.run([*earlier, turn("last", session_id="s")])
    draw(bench, 3)
    bench.quality("audit", "sheet", "sheet.csv")
    with (bench.directory / "sheet.csv").open(encoding="utf-8-sig", newline="") as file:
        (others,) = (r["other_evidence"] for r in csv.DictReader(file) if r["turn_id"] == "last")
    assert (others.count("Parking is free."), others.count(GROUNDED)) == (1, 0)
