"""What a newcomer reads first: the help, progress, and what to do next."""

import subprocess
from types import SimpleNamespace

import pytest

from quality_pipeline.cli import progress
from quality_pipeline.cli.commands import COMMANDS
from quality_pipeline.records import Turn
from quality_pipeline.user_code.turn_functions import score_turn
from quality_pipeline_tests.workbench import turn


@pytest.mark.parametrize("group", ["", "topics", "audit", "scorers", "eval", "context", "warnings"])
def test_help_cuts_no_description(bench, group):
    listed = bench.quality(*group.split(), "--help").out.partition("Options:")[2]
    assert "Commands:" in listed or all(f"\n  {name} " in listed for name in COMMANDS)
    assert "..." not in listed


def test_a_log_gets_progress_only_from_the_middle_of_a_long_run(monkeypatch, capsys):
    clock = SimpleNamespace(now=0, monotonic=lambda: clock.now)
    monkeypatch.setattr(progress, "time", clock)
    with progress.shown_progress() as shown:
        shown.start("Reading", 2)
        clock.now = 10
        shown.advance(1)  # the run is still short
        clock.now = 20
        shown.advance(1)  # the step is over
        shown.start("Judging", 1000)
        shown.advance(1)  # the step has only just begun
        clock.now = 30
        shown.advance(399)
        shown.advance(100)
    assert capsys.readouterr().err == "Still working after 30 s. Judging is 40% done.\n"


def test_init_says_to_enter_a_folder_that_is_not_the_current_one(bench):
    assert "`cd 'my shop'`" in bench.quality("init", "my shop").err
    assert "`cd" not in bench.quality("init").err


def test_git_ignores_the_warehouse_of_a_project_that_init_did_not_start(bench):
    bench.run([turn("a")])
    subprocess.run(["git", "init", "--quiet"], cwd=bench.directory, check=True)
    status = subprocess.check_output(["git", "status", "--short"], cwd=bench.directory, text=True)
    assert "incoming/" in status
    assert ".quality" not in status


def test_a_function_that_fails_is_told_its_line_or_the_parameters_it_can_have():
    def misnamed(answer, sources):
        return True

    def mistaken(answer):
        return answer["text"]

    asked = Turn(turn_id="a", answer="Yes.")
    assert "parameters can be answer, question, " in score_turn(misnamed, asked, 5).text
    line = mistaken.__code__.co_firstlineno + 1
    assert score_turn(mistaken, asked, 5).text.endswith(f"(test_messages.py, line {line})")
