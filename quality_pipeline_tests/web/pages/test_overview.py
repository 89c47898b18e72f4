from datetime import date

from quality_pipeline.reports.changes import changes
from quality_pipeline_tests.workbench import INVENTED, turn, turns

FIRST, SECOND = "2026-03-02", "2026-03-03"


def test_figures_filters_and_the_turns_behind_each_point(bench, site):
    bench.run(
        [
            *turns("g", 3, prompt_version="v1", latency_ms=100, cost_usd=0.5),
            turn("good", day=SECOND, prompt_version="v2", latency_ms=300),
            turn("bad", INVENTED, SECOND, prompt_version="v2", latency_ms=500),
            turn("refused", "I don't know.", SECOND, prompt_version="v2"),
            turn("bare", day=SECOND, prompt_version="v2", contexts=[]),
            turn("other", INVENTED, app="desk"),
        ]
    )
    page = site.get("/?app=shop&model=&from=")
    first, second = page.points("Faithfulness")
    assert [(p["x"], p["y"], p["n"]) for p in (first, second)] == [(FIRST, 1, 3), (SECOND, 0.5, 2)]
    assert 0 < second["low"] < 0.5 < second["high"] < 1
    assert page.charts["Faithfulness"]["marks"] == [{"x": SECOND, "label": "prompt v2"}]
    assert "Faithfulness 0.80" in page.text
    assert "Answers graded 71% 5 of 7" in page.text
    assert [point["y"] for point in page.points("Latency", "p50")] == [100, 400]
    assert [point["y"] for point in page.points("Cost")] == [1.5, None]  # unknown is not zero

    assert site.get(second["url"]).turn_ids[:2] == ["bad", "good"]
    assert sorted(site.get(first["url"]).turn_ids) == ["g0", "g1", "g2"]
    assert site.get(page.points("Coverage", "refused")[1]["url"]).turn_ids == ["refused"]
    assert site.get(page.points("Coverage", "no context")[1]["url"]).turn_ids == ["bare"]
    assert "No turns match" in site.get("/?surface=none").text
    assert "after the last" in site.get(f"/?from={SECOND}&to={FIRST}", 400).text


def test_a_change_is_marked_whatever_the_window_and_so_is_a_rollback(bench):
    versions = {1: "aaab", 2: "aaa", 3: "aaab", 4: "ccc", 5: "cca", 6: "aaa"}
    bench.run(
        turn(f"{day}-{number}", day=f"2026-03-0{day}", prompt_version=version)
        for day, listed in versions.items()
        for number, version in enumerate(listed)
    )

    def marked(days, app=None):
        found = changes(bench.project, [date(2026, 3, day) for day in days], app)
        return [(row["day"].day, row["value"]) for row in found]

    assert marked(versions) == [(4, "c"), (5, "a")]  # the rare "b" comes and goes unmarked
    assert marked([4], "shop") == [(4, "c")]
    assert marked([2, 3]) == marked(versions, "desk") == []


def test_each_judge_has_its_own_line_and_no_mean_spans_two(bench, site, server):
    bench.configure("")
    bench.run([turn("old", INVENTED)])
    bench.configure(server.settings())
    bench.run([turn("new", day=SECOND)])
    page = site.get("/")
    chart = page.charts["Faithfulness"]
    assert [[point["y"] for point in line["points"]] for line in chart["series"]] == [[0], [1]]
    assert [mark["label"].split()[0] for mark in chart["marks"]] == ["judge"]
    assert "Faithfulness 1.00" in page.text
