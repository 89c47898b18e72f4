"""A team's own metrics on the pages and in the routes."""

import pytest

from quality_pipeline_tests.scoring.scorers.common import DISCREET, PROMISE
from quality_pipeline_tests.web.pages.site import HOSTILE
from quality_pipeline_tests.workbench import turn

NAME = HOSTILE[:40]


@pytest.fixture(autouse=True)
def _scored(bench):
    bench.configure(DISCREET)
    bench.run(
        [
            turn("good", scores={"csat": 0.9, "toxicity": 0.1}),
            turn("fair", scores={"csat": 0.5, "toxicity": 0.7}),
            turn("bad", PROMISE, contexts=None, scores={"csat": 0.1, NAME: 1}),
            turn("blank", ""),
        ]
    )


def test_each_has_a_chart_with_its_interval_that_leads_to_its_turns(site):
    page = site.get("/")
    assert {"discreet", "csat", "toxicity", NAME, "Faithfulness", "Risk"} <= page.charts.keys()
    (point,) = page.points("discreet")
    assert (point["low"] < point["y"] < point["high"], point["y"], point["n"]) == (True, 2 / 3, 3)
    assert site.get(point["url"]).turn_ids[0] == "bad"
    assert "<img src=x" not in page.html


@pytest.mark.parametrize(
    ("query", "listed"),
    [
        ("order=csat", ["bad", "fair", "good", "blank"]),
        ("order=toxicity&metric=toxicity", ["fair", "good"]),
        ("metric=csat&at_most=0.5&order=toxicity", ["fair", "bad"]),
        ("metric=csat&at_least=0.9", ["good"]),
        ("metric=discreet&status=skipped", ["blank"]),
        ("metric=faithfulness&at_most=0.5", []),
    ],
)
def test_turns_are_filtered_and_sorted_by_any(site, query, listed):
    assert site.get(f"/turns?{query}").turn_ids == listed


def test_a_turns_page_and_the_export_explain_them(site):
    assert "discreet 0.00 must_not_say" in site.get("/turns/bad").text
    assert "The answer is empty" in site.get("/turns/blank").text
    assert "must_not_say" in site.client.get("/turns.csv?order=discreet").text


def test_the_routes_give_them(site):
    get = site.client.get
    summary = get("/api/summary").json()
    totals = {row["metric"]: row for row in summary["metrics"]}
    assert [totals["discreet"][key] for key in ("n", "skipped", "errors")] == [3, 1, 0]
    assert not totals["toxicity"]["higher_is_better"]
    assert {row["metric"] for row in summary["days"][0]["metrics"]} == totals.keys()
    worst = get("/api/worst-turns?order=discreet").json()["items"][0]
    assert (worst["turn_id"], worst["value"]) == ("bad", 0)
    (line,) = (s for s in get("/metrics").text.split("\n") if "score{" in s and '"csat"' in s)
    assert line.endswith(" 0.5")
    for query in ("order=typo", "metric=typo", "at_most=0.5", "metric=csat&at_most=2"):
        assert get(f"/api/worst-turns?{query}").is_client_error


def test_a_score_can_be_posted(bench, site):
    def post(**changed):
        body = {"turn_id": "good", "name": "solved", "value": True} | changed
        return site.client.post("/api/scores", json=body)

    assert (post().json(), post(turn_id="later").json()) == (
        {"attached": True},
        {"attached": False},
    )
    wrong = [{"value": 2}, {"value": None}, {"turn_id": " "}]
    wrong += [{"name": name} for name in ("Faithfulness", "discreet", "", "x" * 65)]
    assert all(post(**changed).is_client_error for changed in wrong)
    bench.run()
    assert bench.values("select subject_id, value from scores where metric = 'solved'") == [
        ("good", 1)
    ]
