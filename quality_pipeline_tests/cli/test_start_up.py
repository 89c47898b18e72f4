"""Imports are most of a short command's cost, so each must leave out what it does not use."""

import subprocess
import sys

import pytest

from quality_pipeline_tests.support import write_jsonl
from quality_pipeline_tests.workbench import turn

_LIST_AT_EXIT = "import atexit, sys; atexit.register(lambda: print('\\nimported:', *sys.modules))"
_QUALITY = "from quality_pipeline.cli.main import main; main()"
_NEVER_FOR_READING = {
    *("dagster", "fastapi", "celery", "openai", "plotly", "scipy", "alembic", "sqlglot", "pandas"),
    *("psutil", "filelock", "sqlalchemy.dialects.postgresql"),
    "quality_pipeline.formats",
    "quality_pipeline.scoring.checks",
    "quality_pipeline.scoring.backends.builtin.judge",
    "quality_pipeline.scoring.backends.llm.judge",
    "quality_pipeline.extract.signals.finding",
    "quality_pipeline.text.redaction.redactor",
}


def imported(folder, program, *arguments):
    command = [sys.executable, "-c", f"{_LIST_AT_EXIT}\n{program}", *arguments]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
    modules = {*done.stdout.rpartition("\nimported:")[2].split()}
    assert "quality_pipeline" in modules
    return modules


def test_help_imports_no_heavy_library(tmp_path):
    heavy = {*_NEVER_FOR_READING, "polars", "duckdb", "deltalake", "pyarrow", "sqlalchemy"}
    assert not imported(tmp_path, _QUALITY, "--help") & heavy


def test_scoring_a_file_does_without_dagster(tmp_path):
    write_jsonl(tmp_path / "log.jsonl", [turn("a")])
    assert "dagster" not in imported(tmp_path, _QUALITY, "score", "log.jsonl")


@pytest.mark.parametrize(
    "arguments",
    [
        ["status"],
        ["sql", "select time, judged_at from extracted_turns, judged_scores"],
        ["explain", "a"],
    ],
    ids=lambda arguments: arguments[0],
)
def test_reading_commands_import_only_what_they_use(bench, arguments):
    bench.run([turn("a")])
    unwanted = {*_NEVER_FOR_READING, "numpy", "quality_pipeline.cli.run"}
    unwanted |= set() if arguments == ["status"] else {"polars"}
    assert not imported(bench.directory, _QUALITY, *arguments) & unwanted


def test_finding_the_days_behind_loads_no_reader_or_judge(bench):
    bench.run([turn("a")])
    program = (
        "from pathlib import Path; from quality_pipeline.pipeline import Project, days_behind\n"
        "assert not days_behind(Project(Path()))"
    )
    assert not imported(bench.directory, program) & _NEVER_FOR_READING
