"""A user's id, logged where a label with few values belongs."""

import pytest

from quality_pipeline_tests.workbench import turn, turns


@pytest.mark.parametrize("field", ["prompt_version", "app"])
@pytest.mark.parametrize("size", [600, pytest.param(5_000, marks=pytest.mark.slow)])
def test_the_largest_values_are_shown_with_a_hint(bench, site, field, size):
    ids = [
        turn(f"t{n}", day=f"2026-03-0{2 + n % 2}", model="m", **{field: f"user-{n}"})
        for n in range(size)
    ]
    bench.run(ids + turns("big", 5, day="2026-03-03", model="m", **{field: "zz-largest"}))
    hint = f"has {size + 1:,} different values"

    page = site.get("/")
    assert len(page.html) < 60_000
    assert f"{field} {hint}" in page.text
    assert "zz-largest" in page.text.partition("the 30 largest of")[2]
    report = bench.quality("report").out
    assert f"`{field}` {hint}" in report
    assert "zz-largest" in report
    assert len(report.splitlines()) < 150
    assert bench.quality("report", "--format", "jsonl").out.count("user-") >= size
    (said,) = site.client.get("/api/summary").json()["hints"]
    assert hint in said
    metrics = site.client.get("/metrics").text
    assert "zz-largest" in metrics
    assert metrics.count("quality_score{") == 5 * 100
    assert f"quality_score_slices_left_out {size // 2 + 1 - 100}.0" in metrics
