"""Audits through the API, and who labels as whom."""

import pytest
from fastapi.testclient import TestClient

from quality_pipeline.config import ServeSettings
from quality_pipeline.web.app import create_app
from quality_pipeline_tests.insights.audits.shop import draw
from quality_pipeline_tests.web.pages.site import ADDRESS, Page

pytestmark = pytest.mark.slow


def test_a_program_draws_labels_and_reads(shop):
    client = TestClient(create_app(shop.directory), ADDRESS)
    started = client.post("/api/audits?model=a", json={"size": 5, "seed": 1}).json()
    assert (started["answers"], started["estimate"]) == (29, None)
    assert client.post("/api/audits/1/draw", json={"size": 3}).json()["drawn"] == 8
    drawn = client.get("/api/audits/1/turns").json()["items"]
    labels = [{"turn_id": row["turn_id"], "hallucinated": False} for row in drawn]
    stray = {"turn_id": "bad0", "hallucinated": True}

    taken = client.post("/api/audits/1/labels", json=[*labels, stray]).json()

    assert taken == {"stored": 8, "changed": 0, "not_drawn": 1}
    (listed,) = client.get("/api/audits?app=shop").json()["items"]
    assert (listed["estimate"], listed["labels"]) == (0, 8)
    assert client.get("/api/audits/1").json() == listed
    opposed = [labels[0], labels[0] | {"hallucinated": True}]
    assert client.post("/api/audits/1/labels", json=opposed).status_code == 400
    assert client.get(f"/api/audits/{2**70}").status_code == 404
    assert client.get("/audits/1/queue?number=9").status_code == 404
    assert "quality audit label FILE --audit 1" in client.get("/audits/1").text
    assert client.get("/audits/1/sheet.csv").text.count("Is shop") == 8


def test_a_named_token_labels_under_its_own_name_and_its_reads_are_recorded(shop, monkeypatch):
    monkeypatch.setenv("QUALITY_READ_TOKENS", f"first:{'a' * 24},{'b' * 24}")
    draw(shop, 2)
    app = create_app(shop.directory, settings=ServeSettings(require_tokens=True))
    form = {"audit_id": 1, "number": 1, "hallucinated": "true", "reviewer": "typed"}
    for token in ("a" * 24, "b" * 24):
        client = TestClient(app, ADDRESS, headers={"Authorization": f"Bearer {token}"})
        assert "Answer 2 of 2" in Page(client.post("/actions/label-answer", data=form)).text
    assert shop.values("select reviewer from audit_labels order by 1") == [("first",), ("typed",)]
    reads = "select actor from body_access where purpose = 'audit' order by 1"
    assert shop.values(reads) == [("first",), ("reader",)]
