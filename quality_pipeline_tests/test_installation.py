"""An installed copy, in a fresh environment outside the checkout, runs the demo and the tutorial.

By default two of the four installations are made, offline, from the locked packages in uv's cache.
`make test-install` makes all four, with the newest packages that the index allows, as pip would.
"""

import json
import os
import re
import subprocess
import sys
import urllib.error
import urllib.request

import pytest

from quality_pipeline_tests.support import REPOSITORY, eventually, free_port, program, unavailable
from quality_pipeline_tests.tutorial import PAGE, Reader, is_excerpt

IS_FULL = os.environ.get("QUALITY_TEST_INSTALL") == "full"
OFFLINE = [] if IS_FULL else ["--offline"]
INSTALLATIONS = ["wheel", "git[local]"] + ["wheel[local]", "git"] * IS_FULL
TURN = {"question": "When do you open?", "answer": "At nine.", "contexts": ["We open at nine."]}


def uv(*arguments, **environment):
    path = REPOSITORY / ".tools/bin/uv"
    if not path.exists():
        unavailable("uv is missing; `make setup` installs it")
    command = [path, *OFFLINE, *arguments]
    subprocess.run(command, cwd=REPOSITORY, env=os.environ | environment, check=True)


def source_url(source, folder):
    if source == "wheel":
        uv("build", "--wheel", "--out-dir", folder)
        return next(folder.glob("*.whl")).as_uri()
    program("git")
    if not (REPOSITORY / ".git").exists():
        unavailable("this copy is not a git checkout")
    return f"git+{REPOSITORY.as_uri()}"


@pytest.fixture(params=INSTALLATIONS)
def environment(request, tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    # Only the modules that are imported get compiled, and each of them once.
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    folder = tmp_path / "env"
    source, extra = re.fullmatch(r"(\w+)(.*)", request.param).groups()
    uv("venv", "--no-project", "--python", sys.executable, folder)
    if not IS_FULL:
        locked = "--frozen", "--no-dev", "--no-install-project", *["--extra=local"] * bool(extra)
        uv("sync", *locked, "--no-compile-bytecode", UV_PROJECT_ENVIRONMENT=str(folder))
    requirement = f"quality-pipeline{extra} @ {source_url(source, tmp_path)}"
    uv("pip", "install", "--no-compile-bytecode", "--python", folder, requirement)
    return folder, bool(extra)


@pytest.mark.slow
def test_an_installed_copy_runs_the_demo_and_the_tutorial(environment, tmp_path, request):
    folder, is_local = environment
    reader = Reader(tmp_path, folder / "bin")
    home = reader.run("python -c 'import quality_pipeline; print(quality_pipeline.__file__)'")
    assert home.startswith(str(folder))
    check_demo(tmp_path)
    reader.follow(PAGE.read_text(encoding="utf-8"))
    assert reader.statuses.count(1) == 1  # the gate, before the fix

    (reader.folder / "turn.jsonl").write_text(json.dumps(TURN))
    (reader.folder / "quality.toml").write_text('[judge]\nprovider = "local"\n')
    if is_local:
        request.getfixturevalue("model_folder")
        scored = reader.run("quality score turn.jsonl --format jsonl 2>/dev/null")
        assert json.loads(scored)["judge_version"].startswith("local-")
    else:
        assert "[local]" in reader.run("quality score turn.jsonl  # exits with 3")


def check_demo(folder):
    """As after `make demo`, the environment is not on PATH."""
    user = Reader(folder, folder)
    printed = user.run("env/bin/quality demo")
    # In a terminal, progress is a bar that leaves no line.
    screen = [line for line in printed.splitlines() if not line.startswith("Still working")]
    assert len(screen) < 24, printed
    assert max(map(len, screen)) <= 100, printed
    assert "shipping/old-rates.md" in printed
    report, gate, serve = (line for line in screen if line.startswith("  env/bin/quality "))
    assert "rag_low_faithfulness" in user.run(report)
    assert "FAILED" in user.run(f"{gate}  # exits with 1")
    port = free_port()
    options = ["--port", str(port)] + ["--no-dagster"] * (not IS_FULL)
    with subprocess.Popen([*serve.split(), *options], cwd=folder) as server:

        def overview():
            assert server.poll() is None
            try:
                with urllib.request.urlopen(f"http://127.0.0.1:{port}/") as reply:
                    return reply.read().decode()
            except urllib.error.HTTPError:
                raise
            except OSError:
                return None

        try:
            assert "shipping/old-rates.md" in eventually(overview, "the dashboard")
        finally:
            server.terminate()


def test_an_excerpt_is_of_whole_lines_in_their_order():
    output = "one  1\n\ntwo 0.92\nthree. Run 7\n"
    assert is_excerpt("one 1\n...\nthree. Run ...\n", output)
    for wrong in ("two 0.9\n", "one 1\nthree. Run 7\n", "two 0.92\n...\none 1\n"):
        assert not is_excerpt(wrong, output)
