import json
import shutil

import pytest

from quality_pipeline_tests.workbench import turn, turns

IDS = "select event_id from raw_events order by 1"


def append(path, text):
    with path.open("a") as file:
        file.write(text)


def line(name):
    return json.dumps(turn(name)) + "\n"


def test_a_growing_file_is_read_on_from_where_it_was_left(bench):
    path = bench.drop(turns("t", 50), "app.log")
    append(path, "{bad\n")
    bench.run()
    append(path, line("new") + "{worse\n")
    counts = bench.run().counts
    assert (counts["added"], counts["duplicates"], counts["rejected"]) == (1, 0, 1)
    assert bench.value("select line from raw_events where event_id = 'new'") == 52
    assert bench.values("select line from rejected_records order by 1") == [(51,), (53,)]


@pytest.mark.slow
def test_half_a_line_waits_for_its_other_half(bench):
    path = bench.drop([turn("a")], "app.log")
    append(path, line("b")[:40])
    bench.run()
    assert "unfinished" in bench.value("select reason from rejected_records")
    append(path, line("b")[40:] + line("c").rstrip())
    assert bench.run().counts["added"] == 2
    append(path, "\n" + line("d"))
    assert bench.run().counts["duplicates"] == 0
    assert bench.values("select event_id, line from raw_events order by 1") == [
        *zip("abcd", [1, 2, 3, 4], strict=True)
    ]
    assert bench.rows("from rejected_records") == []


@pytest.mark.slow
def test_a_file_overwritten_under_its_name_is_noticed_and_nothing_is_lost(bench):
    """As in langfuse/langfuse#15617."""
    bench.drop(turns("t", 100), "export.jsonl")
    bench.run()
    bench.drop([turn("new")], "export.jsonl")
    assert "was replaced" in bench.run().notes[0]
    bench.drop(turns("longer", 200), "export.jsonl")
    bench.run()
    assert bench.value("select count(*) from judged_scores") == 301


def test_an_edit_that_keeps_the_length_is_seen(bench):
    path = bench.drop(turns("t", 200), "export.jsonl")
    bench.run()
    path.write_text(path.read_text().replace('"t100"', '"x100"'))
    assert bench.run().counts["added"] == 1


@pytest.mark.slow
def test_rotation_by_renaming_or_by_copying_gives_each_record_once(bench):
    path = bench.drop([turn("a")], "app.log")
    bench.run()
    append(path, line("b"))
    path.rename(path.with_name("app.log.2"))
    append(path, line("c"))
    bench.run()
    append(path, line("d"))
    shutil.copy(path, path.with_name("app.log.1"))
    path.write_text("\0" * path.stat().st_size + line("e"))  # the writer keeps its old offset
    bench.run()
    assert bench.values(IDS) == [(name,) for name in "abcde"]
    assert bench.rows("from rejected_records") == []
