"""The command in `make lint` that builds the site, on a manual of empty pages."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from quality_pipeline_tests.support import REPOSITORY, load_script

pytestmark = pytest.mark.slow

LINKS = "[a](../../benchmarks/README.md#title) [b](../../examples/bot.py) [c](#title)"
FAULTS = {
    "README.md": ("[a](docs/gone.md)", "docs/gone"),
    "benchmarks/README.md": ("[a](../docs/concepts.md#no-heading)", "no-heading"),
    "docs/concepts.md": ("[a](#nor-here)", "nor-here"),
    "docs/tutorial.md": ("[a](../examples/gone.py)", "gone.py"),
    "docs/upgrading.md": ("![a](images/gone.png)", "gone.png"),
    "docs/how-to/stray.md": ("", "toctree"),
}


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"# Title\n\n{text}\n")


def build(folder):
    command = re.search(r"(?m)^SITE := (.+)", (REPOSITORY / "Makefile").read_text())[1].split()
    command[0] = command[0].replace("$(BIN)", str(Path(sys.executable).parent))
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def test_the_build_fails_on_each_broken_link_and_stray_page(tmp_path):
    for page in " ".join(["index", *load_script("docs/conf.py").NAVIGATION.values()]).split():
        write(tmp_path / (f"{page[1:]}.md" if page[0] == "/" else f"docs/{page}.md"), "")
    (tmp_path / "docs/conf.py").write_bytes((REPOSITORY / "docs/conf.py").read_bytes())
    write(tmp_path / "examples/bot.py", "")
    write(tmp_path / "docs/how-to/suites.md", LINKS)
    sound = build(tmp_path)
    assert sound.returncode == 0, sound.stderr
    assert list(tmp_path.glob("site/_downloads/*/bot.py"))

    for page, (text, _) in FAULTS.items():
        write(tmp_path / page, text)
    broken = build(tmp_path)
    assert broken.returncode == 1
    for page, (_, word) in FAULTS.items():
        assert re.search(f"{re.escape(str(tmp_path / page))}.*{word}", broken.stderr), broken.stderr
