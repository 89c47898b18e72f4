"""The files of a new project."""

from importlib.resources import files
from pathlib import Path

from quality_pipeline.config import SETTINGS_FILE

_IGNORED = "# Logs and the warehouse hold conversations.\n/.quality/\n/incoming/\n"


def start_project(directory: Path) -> list[str]:
    """Write what the folder lacks, never over a file, and name what was written."""
    folders = [name for name in ("incoming/", "evals/") if not (directory / name).is_dir()]
    for name in folders:
        (directory / name).mkdir(parents=True)
    if not any((directory / "evals").iterdir()):
        copy_suites(__name__, directory)
    texts = {
        SETTINGS_FILE: (files(__name__) / SETTINGS_FILE).read_text(encoding="utf-8"),
        ".gitignore": _IGNORED,
    }
    missing = [name for name in texts if not (directory / name).exists()]
    for name in missing:
        (directory / name).write_text(texts[name], encoding="utf-8")
    return missing + folders


def copy_suites(package: str, directory: Path) -> None:
    (directory / "evals").mkdir(exist_ok=True)
    for file in (files(package) / "evals").iterdir():
        if file.is_file():
            (directory / "evals" / file.name).write_bytes(file.read_bytes())
