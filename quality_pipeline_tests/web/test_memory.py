import shutil

from quality_pipeline.reports.browsing import Filters, extent
from quality_pipeline.web.fixes import fixes_of
from quality_pipeline.web.memory import Recent
from quality_pipeline_tests.support import eventually
from quality_pipeline_tests.workbench import INVENTED, turns


def test_values_leave_a_server_that_gets_no_requests():
    recent = Recent(10, seconds=0.05)
    for key in "ab":
        recent.put(key, "a question")
    eventually(lambda: not recent._values, "the sweep", 30)


def test_what_to_fix_follows_a_restored_warehouse_to_the_same_versions(bench, tmp_path):
    def quoted():
        days = extent(bench.project, Filters()).days
        lines = fixes_of(bench.project, Filters(), days, "ana").lines
        return {row["turn_id"][:4] for line in lines for row in line["examples"]}

    bench.run(turns("good", 30))
    shutil.copytree(bench.project.warehouse, tmp_path / "backup")
    bench.run(turns("lost", 30, INVENTED))
    assert quoted() == {"lost"}
    shutil.rmtree(bench.project.warehouse)
    shutil.copytree(tmp_path / "backup", bench.project.warehouse)
    bench.run(turns("next", 30, INVENTED))
    assert quoted() == {"next"}
