"""A folder of documents, cut into passages, and the files that were left out."""

import os
import re
import textwrap
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from quality_pipeline.errors import UsageError
from quality_pipeline.evals.ranking.text_files import read_lines
from quality_pipeline.generation.blocks import Block, html_blocks, markdown_blocks, text_blocks
from quality_pipeline.ingest.discovery import visible_files
from quality_pipeline.scoring.checks.sources import source_name

MOST_CHARACTERS = 5_000_000  # of a file
MOST_FILES = 50_000
MOST_BYTES = 200 * 2**20  # of all the files that can be read
LONGEST_PASSAGE = 1_500

_SHORTEST_SECTION = 300  # characters; a shorter one shares its passage with the next
_SHORTEST_PASSAGE = 40
_READERS = {
    **dict.fromkeys((".md", ".markdown", ".mdx"), markdown_blocks),
    **dict.fromkeys((".html", ".htm", ".xhtml"), html_blocks),
    **dict.fromkeys((".txt", ".text", ".rst", ".adoc"), text_blocks),
}
_TO_CONVERT = {
    ".pdf": "it is a PDF: convert it to text first, as with pdftotext",
    **dict.fromkeys(
        (".docx", ".doc", ".odt", ".rtf"),
        "it is a word processor's file: save it as text or HTML first, as with pandoc",
    ),
}
_BINARY = re.compile("[\0-\x08]")


class Passage(NamedTuple):
    path: str  # of its document, within the folder
    source: str  # the shortest name that tells its document from the others
    title: str | None
    text: str


class Library(NamedTuple):
    documents: dict[str, list[Passage]]  # by path
    left_out: dict[str, str]  # by path, with the reason

    @property
    def passages(self) -> list[Passage]:
        return [passage for own in self.documents.values() for passage in own]


def read_library(given: Path) -> Library:
    """A folder with all below it, or one file. Hidden files and folders are passed over."""
    if not given.exists():
        raise UsageError(f"{given} does not exist.")
    folder, left_out = given if given.is_dir() else given.parent, dict[str, str]()
    read, firsts = dict[str, list[tuple[str | None, str]]](), dict[str, str]()
    for path in _files(given, left_out) if given.is_dir() else [given]:
        name = _name(path, folder)
        try:
            parts = _passages(_blocks(path))
        except UsageError as error:
            left_out[name] = str(error).replace(str(path), "it").rstrip(".")
            continue
        if not parts:
            left_out[name] = "it has too little text"
        elif (first := firsts.setdefault("\n".join(text for _, text in parts), name)) != name:
            left_out[name] = f"it is a copy of {first}"
        else:
            read[name] = parts
    sources = _sources([*read])
    documents = {
        name: [Passage(name, sources[name], *part) for part in parts]
        for name, parts in read.items()
    }
    return Library(documents, dict(sorted(left_out.items())))


def _files(folder: Path, left_out: dict[str, str]) -> list[Path]:
    def unlisted(error: OSError) -> None:
        left_out[_name(Path(error.filename), folder)] = f"it cannot be read: {error.strerror}"

    found = list[Path]()
    for directory, names in visible_files(folder, unlisted):
        found += [Path(directory, name) for name in sorted(names)]
        if len(found) > MOST_FILES:
            raise UsageError(f"{folder} is past the limit of {MOST_FILES:,} files.")
    readable = (path for path in found if _suffix(path) in _READERS and path.is_file())
    if sum(min(path.stat().st_size, MOST_CHARACTERS) for path in readable) > MOST_BYTES:
        raise UsageError(f"{folder} is past the limit of {MOST_BYTES // 2**20} MB of text.")
    return found


def _suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _name(path: Path, folder: Path) -> str:
    return os.fsencode(path.relative_to(folder).as_posix()).decode(errors="backslashreplace")


def _blocks(path: Path) -> list[Block]:
    if (suffix := _suffix(path)) not in _READERS:
        raise UsageError(_TO_CONVERT.get(suffix, "it is not Markdown, HTML or text, by its name"))
    if not path.is_file():
        raise UsageError("it is a broken link, or no ordinary file")
    lines, length = [], 0
    for line in read_lines(path):
        if (length := length + len(line)) > MOST_CHARACTERS:
            raise UsageError(f"it is past the limit of {MOST_CHARACTERS:,} characters")
        lines.append(line)
    if _BINARY.search(text := "".join(lines)):
        raise UsageError("it holds binary bytes, or is UTF-16: save it as UTF-8 text")
    return _READERS[suffix](text)


def _passages(blocks: list[Block]) -> list[tuple[str | None, str]]:
    """Each with its document's title, and the heading that it stands under."""
    first = next((block.text[:200] for block in blocks if block.is_heading), None)
    parts, lines, length, prose = list[tuple[str | None, list[str]]](), list[str](), 0, 0
    heading = under = first
    for text, is_heading in _cut(blocks):
        is_full = length + len(text) >= LONGEST_PASSAGE and prose >= _SHORTEST_PASSAGE
        if is_full or (is_heading and prose >= _SHORTEST_SECTION):
            parts.append((under, lines))
            lines, length, prose = [], 0, 0
        heading = text[:200] if is_heading else heading
        under = under if prose else heading
        lines.append(text)
        length, prose = length + len(text) + 1, prose + (0 if is_heading else len(text))
    if prose >= _SHORTEST_PASSAGE:
        parts.append((under, lines))
    elif parts and prose:
        parts[-1][1].extend(lines)
    return [
        (" > ".join(dict.fromkeys(filter(None, (first, under)))) or None, "\n".join(lines))
        for under, lines in parts
    ]


def _cut(blocks: list[Block]) -> Iterator[Block]:
    for block in blocks:
        if len(block.text) <= LONGEST_PASSAGE:
            yield block
            continue
        # In slices, since wrapping a text with no spaces takes quadratic time.
        for start in range(0, len(block.text), step := 40 * LONGEST_PASSAGE):
            yield from map(Block, textwrap.wrap(block.text[start : start + step], LONGEST_PASSAGE))


def _sources(paths: list[str]) -> dict[str, str]:
    """A bot may know a document by a URL, by another folder or by another extension."""
    forms = {}
    for path in paths:
        steps = Path(path.removesuffix(".gz")).with_suffix("").parts
        forms[path] = [*("/".join(steps[-n:]) for n in range(1, len(steps) + 1)), path]
    counts = Counter(source_name(form) for own in forms.values() for form in own)
    return {
        path: next((f for f in own if counts[source_name(f)] == 1 and source_name(f)), path)
        for path, own in forms.items()
    }
