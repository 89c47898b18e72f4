import subprocess
import sys

import pytest

from quality_pipeline_tests.support import REPOSITORY, program, unavailable

pytestmark = pytest.mark.slow


def run(*command, cwd):
    return subprocess.run(command, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_works(tmp_path, source):
    """Offline, from the packages that `make setup` left in uv's cache."""
    uv = REPOSITORY / ".tools/bin/uv"
    if not uv.exists():
        unavailable("uv is missing; `make setup` installs it")
    if source == "wheel":
        run(uv, "build", "--offline", "--wheel", "--out-dir", tmp_path, cwd=REPOSITORY)
        (requirement,) = tmp_path.glob("*.whl")
    else:
        program("git")
        if not (REPOSITORY / ".git").exists():
            unavailable("this copy is not a git checkout")
        requirement = f"git+{REPOSITORY.as_uri()}"
    environment = tmp_path / "environment"
    run(
        *("env", f"UV_PROJECT_ENVIRONMENT={environment}"),
        *(uv, "sync", "--offline", "--frozen", "--no-dev", "--no-install-project"),
        *("--no-compile-bytecode", "--python", sys.executable),
        cwd=REPOSITORY,
    )
    install = (uv, "pip", "install", "--offline", "--no-compile-bytecode", "--python", environment)
    run(*install, requirement, cwd=tmp_path)
    quality = environment / "bin/quality"
    if source == "wheel":
        assert "rag_low_faithfulness" in run(quality, "demo", cwd=tmp_path)
    else:  # less than the demo, which is slow; these two also need packaged files
        run(quality, "init", cwd=tmp_path)
        assert "turn_id" in run(quality, "sql", "describe judged_scores", cwd=tmp_path)
