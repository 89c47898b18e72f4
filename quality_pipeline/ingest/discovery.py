"""Which files the user's paths name."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from quality_pipeline.errors import UsageError

# Files that are still being written, and what commonly lies beside logs.
_PASSED_OVER = (
    *(".tmp", ".part", ".partial", ".crdownload", ".swp", "~"),
    *(".md", ".toml", ".yaml", ".yml", ".py", ".pyc", ".lock", "thumbs.db", "desktop.ini"),
)
_ROTATED = re.compile(
    r"(?P<stem>.+\.[a-zA-Z]+)(?:\.(?P<age>\d{1,4})|[.-](?P<date>\d[\d_-]{7,}))(?:\.gz|\.zst)?"
)
_DIGITS = re.compile(r"(\d+)")


class InputFile(NamedTuple):
    path: Path
    named: bool  # the user gave this very file, not a folder above it

    @property
    def source(self) -> str:
        return os.fsencode(self.path).decode(errors="backslashreplace")


def find_files(paths: Iterable[Path]) -> list[InputFile]:
    """The files in the order given, each folder's by name. A folder must hold at least one."""
    found: dict[Path, InputFile] = {}
    for given in paths:
        path = Path(os.path.abspath(given))  # noqa: PTH100 - resolve() would break /dev/stdin
        if not path.exists():
            raise UsageError(f"{given} does not exist.")
        files = folder_files(path) if path.is_dir() else [InputFile(path, named=True)]
        if not files:
            raise UsageError(f"{given} holds no log files.")
        found.update((file.path, file) for file in files if file.path not in found)
    return list(found.values())


def folder_files(folder: Path) -> list[InputFile]:
    return [InputFile(Path(path), named=False) for path in sorted(walk(folder), key=_oldest_first)]


def walk(folder: Path) -> Iterator[str]:
    for directory, names in visible_files(folder):
        for name in names:
            if not name.lower().endswith(_PASSED_OVER):
                yield f"{directory}{os.sep}{name}"


def visible_files(
    folder: Path, unlisted: Callable[[OSError], None] | None = None
) -> Iterator[tuple[str, list[str]]]:
    """Each folder once, through links too, with its files' names. Hidden ones are left out."""
    visited = set()
    for directory, folders, names in os.walk(folder, onerror=unlisted, followlinks=True):
        if (real := os.path.realpath(directory)) in visited:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        yield directory, [name for name in names if not name.startswith(".")]


def _oldest_first(path: str) -> tuple[list[str], int, str]:
    """By name, with part-2 before part-10, and app.log.2 and app.log-20260301 before app.log."""
    stem, age, dated = path, 0, "~"
    if rotated := _ROTATED.fullmatch(path):
        stem, age, dated = rotated["stem"], int(rotated["age"] or 0), rotated["date"] or "~"
    return [part.zfill(20) if part.isdigit() else part for part in _DIGITS.split(stem)], -age, dated
