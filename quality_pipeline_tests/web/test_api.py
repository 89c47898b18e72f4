import pytest
from fastapi.testclient import TestClient
from prometheus_client.parser import text_string_to_metric_families

from quality_pipeline.web.app import create_app
from quality_pipeline_tests.workbench import GROUNDED, INVENTED, turn, turns

LISTS = ("/api/worst-turns", "/api/warnings", "/api/eval-runs", "/api/ratings")
READS = "select purpose, turn_id from body_access where purpose like '% list' order by turn_id"
SUITE = """
name: hours
kind: gate
target: {type: recorded, path: ../incoming/log-001.jsonl}
cases:
  - {id: good0, question: When, expect: {response_contains: [nine]}}
  - {id: bad0, question: When, expect: {response_contains: [nine]}}
"""


@pytest.fixture
def client(bench):
    return TestClient(create_app(bench.directory), "http://127.0.0.1")


def gauges(client):
    families = text_string_to_metric_families(client.get("/metrics").text)
    return {
        (sample.name, *list(sample.labels.values())[:3]): sample.value
        for family in families
        for sample in family.samples
    }


def test_an_empty_project_has_no_figures(client):
    assert client.get("/healthz").json() == {"status": "ok"}
    empty = {"totals": None, "scores": None, "days": [], "incidents": [], "hints": []}
    assert client.get("/api/summary").json() == empty | {"metrics": []}
    for path in LISTS:
        assert client.get(path).json() == {"items": [], "has_more": False}
    found = gauges(client)
    assert found["quality_turns", "ok"] == 0
    assert found.pop(("quality_score_slices_left_out",)) == 0
    assert not [key for key in found if "score" in key[0] or "timestamp" in key[0]]


def test_figures_turns_and_warnings_are_read(bench, client):
    odd = 'sh"op\n'
    bench.run([*turns("good", 10), *turns("bad", 30, INVENTED), turn("blank", "", app=odd)])
    summary = client.get("/api/summary").json()
    assert [summary["totals"][key] for key in ("turns", "graded", "skipped")] == [41, 40, 1]
    faithfulness = summary["scores"]["faithfulness"]
    assert faithfulness["low"] < faithfulness["mean"] == 0.25 < faithfulness["high"]
    assert faithfulness["n"] == 40
    assert [(day["day"], day["scores"]) for day in summary["days"]] == [
        ("2026-03-02", [summary["scores"]])
    ]
    assert client.get("/api/summary", params={"app": odd}).json()["scores"] is None
    warnings = client.get("/api/warnings").json()["items"]
    assert ("rag_low_faithfulness", 0.25) in [(row["rule"], row["value"]) for row in warnings]
    found = gauges(client)
    assert found["quality_turns", "skipped"] == 1
    assert (
        found["quality_score", "shop", summary["scores"]["judge_version"], "faithfulness"] == 0.25
    )
    assert bench.values(READS) == []

    page = client.get("/api/worst-turns?limit=2&offset=29").json()
    assert ([row["faithfulness"] for row in page["items"]], page["has_more"]) == ([0, 1], True)
    assert bench.values(READS) == [("turn list", row["turn_id"]) for row in page["items"]]
    assert len(client.get("/api/worst-turns?status=").json()["items"]) == 41
    assert client.get("/api/worst-turns?source=unknown.md").json()["items"] == []


def test_eval_runs_are_listed(bench, client):
    bench.drop([turn("good0", GROUNDED), turn("bad0", INVENTED)])
    bench.project.evals.mkdir()
    (bench.project.evals / "hours.yaml").write_text(SUITE)
    assert bench.quality("eval", "run").status == 1
    (run,) = client.get("/api/eval-runs?experiment=hours").json()["items"]
    assert (run["kind"], run["pass_rate"]) == ("gate", 0.5)
    assert client.get("/api/eval-runs?experiment=other").json()["items"] == []


def test_a_rating_is_attached_when_its_turn_arrives(bench, client):
    rating = {"turn_id": "a", "rating": "down", "reason": "The hours are wrong."}
    assert client.post("/api/ratings", json=rating).json() == {"attached": False}
    bench.run([turn("a"), turn("twin"), turn("twin", app="bank")])
    (listed,) = client.get("/api/ratings").json()["items"]
    assert listed.items() >= (rating | {"attached": True, "app": "shop", "source": "api"}).items()
    assert bench.values(READS) == [("rating list", "a")]
    twin = rating | {"turn_id": "twin"}
    assert "`app`" in client.post("/api/ratings", json=twin).json()["message"]
    assert client.post("/api/ratings", json=twin | {"app": "bank"}).json() == {"attached": True}
    assert len(client.get("/api/ratings?turn_id=twin&rating=down").json()["items"]) == 1


def test_a_bad_rating_is_explained_and_not_stored(bench, client):
    for body, message in (
        ('{"turn_id": "a", "rating": "sideways"}', "rating: Input should be 'up' or 'down'"),
        ('{"rating": "up"}', "turn_id: Field required"),
        ('{"turn_id": " ", "rating": "up"}', "blank"),
        ('{"turn_id": "\\ud800", "rating": "up"}', "turn_id"),
        ('{"turn_id": "a', "JSON"),
    ):
        headers = {"Content-Type": "application/json"}
        reply = client.post("/api/ratings", content=body, headers=headers)
        assert (reply.status_code, message in reply.json()["message"]) == (400, True), reply.text
    assert client.post("/api/ratings", data={"turn_id": "a", "rating": "up"}).status_code == 415
    assert bench.value("select count(*) from ratings") == 0


def test_failures_are_pages_for_people_and_json_for_programs(bench, client):
    missing = client.get("/turns/<b>")
    assert (missing.status_code, "&lt;b&gt;" in missing.text) == (404, True)
    mistyped = client.get("/?from=soon")
    assert (mistyped.status_code, 'class="refusal"' in mistyped.text) == (400, True)
    assert client.get("/api/summary?from=2026-03-02&to=2026-03-01").status_code == 400
    assert client.get("/api/nothing").json() == {"message": "Not Found"}
    bench.configure("[judge]\nprovidr = 1")
    assert "providr" in client.get("/").text
    assert [client.get(path).status_code for path in ("/", "/healthz")] == [503, 503]
    assert client.post("/api/events", json=turn("a")).status_code == 503


def test_openapi_types_each_answer(client):
    paths = client.get("/openapi.json").json()["paths"]
    for path in (*LISTS, "/api/summary"):
        responses = paths[path]["get"]["responses"]
        assert "$ref" in responses["200"]["content"]["application/json"]["schema"]
        assert "422" not in responses
    assert client.get("/docs").status_code == 404


@pytest.mark.parametrize(
    ("query", "status"),
    [
        ("since=0001-01-01T00:00:00%2B05:00", 400),
        ("until=9999-12-31T23:59:59-05:00", 400),
        ("since=0001-01-01T00:00:00Z&until=9999-12-31T23:59:59Z", 200),
        ("from=0001-01-01&to=9999-12-31", 200),
    ],
)
def test_times_at_the_calendars_ends_break_no_list(bench, client, query, status):
    bench.run(turns("good", 2))
    for path in ("/turns", "/conversations", "/inbox", "/api/worst-turns"):
        found = client.get(f"{path}?{query}").status_code
        assert found == status or (found == 200 and path != "/turns"), path
