import pytest

from quality_pipeline_tests.workbench import INVENTED, derived_tables, turns

MODULES = ("monitor.evaluation", "monitor.aggregates", "scoring.stage", "insights.causes.stage")


@pytest.mark.slow
def test_days_that_are_read_in_parts_give_the_same_figures(bench, monkeypatch):
    steady = [
        t for day in (2, 3, 4) for t in turns(f"{day}-", 30, day=f"2026-03-0{day}", tags=["a"])
    ]
    bench.run(steady + turns("bad", 30, INVENTED, day="2026-03-05", rating="down"))
    whole = derived_tables(bench)
    assert "quality_drop" in {row["rule"] for row in whole["warnings"]}

    (bench.directory / ".quality").rename(bench.directory / "first")
    for module in MODULES:
        monkeypatch.setattr(f"quality_pipeline.{module}.TURNS_AT_ONCE", 40)
    bench.run()
    parted = derived_tables(bench)
    for name in ("daily_aggregates", "causes", "warnings"):
        assert parted[name] == whole[name]
