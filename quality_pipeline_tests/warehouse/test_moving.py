import shutil

import pytest

from quality_pipeline.errors import QualityError
from quality_pipeline.warehouse import moving
from quality_pipeline.warehouse.files import Files
from quality_pipeline.warehouse.state_tables import METADATA
from quality_pipeline_tests.workbench import derived_tables, turn, turns


def state_rows(bench):
    state = bench.project.state
    return {name: sorted(map(repr, state.read(t.select()))) for name, t in METADATA.tables.items()}


def test_a_move_that_is_cut_off_at_each_step_resumes(bench, server, hosted, monkeypatch):
    bench.run([*turns("a", 3), {"neither": "turn nor event"}])
    assert bench.quality("rate", "a1", "down").status == 0
    before = derived_tables(bench), state_rows(bench)
    bench.configure(server.settings() + hosted)

    def cut_off(*_):
        raise QualityError("cut off")

    write = Files.write
    for owner, name, broken in (
        (Files, "write", lambda *given: (cut_off if "_delta_log" in given[1] else write)(*given)),
        (moving, "_copy_state", cut_off),
        (moving, "_set_aside", cut_off),
    ):
        with monkeypatch.context() as patch:
            patch.setattr(owner, name, broken)
            assert bench.quality("move").status == 3
        assert "`quality move`" in bench.quality("run").err

    moved = bench.quality("move", "--format", "jsonl")
    assert {"table": "judge_replies", "rows": 3} in moved.rows
    assert (derived_tables(bench), state_rows(bench)) == before
    assert "nothing to move" in bench.quality("move").err

    # New rows get new ids, and a saved reply is not paid for again.
    assert bench.quality("rate", "a2", "up").status == 0
    counts = bench.run([turn("b")]).counts
    assert (counts["unchanged_files"], counts["ok"], len(server.seen)) == (1, 1, 1)


@pytest.mark.parametrize(
    "shared_line", ["warehouse", pytest.param("database", marks=pytest.mark.slow)]
)
def test_a_target_that_holds_another_project_is_refused(bench, hosted, shared_line):
    bench.configure(hosted)
    bench.run(turns("theirs", 1))
    theirs = derived_tables(bench), state_rows(bench)
    bench.configure("")
    bench.run()
    lines = [line for line in hosted.splitlines() if line.startswith(("[", shared_line))]
    bench.configure("\n".join(lines))

    printed = bench.quality("move")

    assert (printed.status, "holds other data" in printed.err) == (2, True)
    shutil.rmtree(bench.directory / ".quality")
    bench.configure(hosted)
    assert (derived_tables(bench), state_rows(bench)) == theirs


def test_a_project_in_use_is_not_moved(bench, hosted):
    with bench.project.exclusive("daemon", 0):
        bench.configure(hosted)
        assert "in use" in bench.quality("move").err


def test_a_use_is_seen_when_only_the_warehouse_is_left_to_move(bench, hosted):
    bench.configure("\n".join(line for line in hosted.splitlines() if "s3://" not in line))
    (bench.project.state_directory / "warehouse").mkdir(parents=True)
    with bench.project.exclusive("daemon", 0):
        bench.configure(hosted)
        assert "in use" in bench.quality("move").err


def test_cursors_without_their_warehouse_are_refused(bench):
    bench.run(turns("a", 1))
    shutil.rmtree(bench.project.warehouse)
    printed = bench.quality("run")
    assert (printed.status, "has read logs into a warehouse" in printed.err) == (2, True)
