"""Follows docs/tutorial.md as a reader would, block by block.

| Block | What is done |
| --- | --- |
| `sh` | Each line is run. It must exit with 0, or as its comment says. |
| `text` | Its lines must be in the last commands' output. `...` stands for what is left out. |
| `toml` | It is added to the file that its first line names. |
| `diff` | It edits that file. |
| Any other | It is saved as that file. |
"""

import os
import re
import subprocess
from pathlib import Path

from markdown_it import MarkdownIt

from quality_pipeline_tests.support import REPOSITORY

PAGE = REPOSITORY / "docs/tutorial.md"


class Reader:
    """Someone with a terminal in `folder`, and the folder `programs` first on PATH."""

    def __init__(self, folder: Path, programs: Path):
        self.folder, self.output, self.statuses = folder, "", []
        self._environment = os.environ | {"PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"}

    def follow(self, page: str):
        for block in MarkdownIt().parse(page):
            if block.type != "fence":
                continue
            if block.info == "sh":
                self.output = "".join(map(self.run, block.content.splitlines()))
            elif block.info == "text":
                assert is_excerpt(block.content, self.output), f"{block.content}\n{self.output}"
            else:
                self._write(block.info, block.content)

    def run(self, line: str) -> str:
        if line.startswith("cd "):
            self.folder /= line.removeprefix("cd ")
            return ""
        done = subprocess.run(
            line,
            shell=True,
            cwd=self.folder,
            env=self._environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )
        stated = re.search(r"# exits with (\d)$", line)
        assert done.returncode == (int(stated[1]) if stated else 0), f"{line}\n{done.stdout}"
        self.statuses.append(done.returncode)
        return done.stdout

    def _write(self, language: str, block: str):
        heading, _, body = block.partition("\n")
        path = self.folder / heading.removeprefix("# ")
        if language == "toml":
            block = path.read_text(encoding="utf-8") + block
        elif language == "diff":
            block = path.read_text(encoding="utf-8")
            for hunk in body.split("...\n"):
                old, new = ("".join(re.findall(rf"(?m)^[{s} ](.*\n)", hunk)) for s in "-+")
                assert block.count(old) == 1, old
                block = block.replace(old, new)
        path.write_text(block, encoding="utf-8")


def is_excerpt(excerpt: str, output: str) -> bool:
    """Whether the output has these whole lines in this order, whatever their spacing."""

    def squeezed(text):
        return "".join(f"<{' '.join(line.split())}>" for line in text.splitlines() if line.strip())

    parts = map(re.escape, squeezed(excerpt).replace("<...>", "...").split("..."))
    return bool(re.search(".*".join(parts), squeezed(output)))
