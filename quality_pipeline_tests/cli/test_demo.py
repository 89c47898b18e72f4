import sys

import pytest

from quality_pipeline.cli.demo import own_command


@pytest.fixture
def script(tmp_path, monkeypatch):
    """The running `quality`, in an environment below the working folder that is not on PATH."""
    path = tmp_path / "my env/bin/quality"
    path.parent.mkdir(parents=True)
    path.touch(0o755)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", [str(path)])
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("UV_RUN_RECURSION_DEPTH", raising=False)
    return path


def test_a_command_on_the_users_path_goes_by_its_name(script, monkeypatch):
    monkeypatch.setenv("PATH", str(script.parent))
    assert own_command() == "quality"
    monkeypatch.setenv("UV_RUN_RECURSION_DEPTH", "1")
    assert own_command() == "'my env/bin/quality'"


def test_any_other_goes_by_its_path(script, tmp_path, monkeypatch):
    assert own_command() == "'my env/bin/quality'"
    (tmp_path / "quality").touch(0o755)  # another installation
    assert own_command() == "'my env/bin/quality'"
    monkeypatch.chdir(script.parent)  # where the bare name would be looked up on PATH
    assert own_command() == f"'{script}'"


def test_a_module_is_run_by_its_python(script, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["quality_pipeline/__main__.py"])
    monkeypatch.setattr(sys, "executable", str(script.with_name("python")))
    assert own_command() == "'my env/bin/python' -m quality_pipeline"
