"""A generated suite's file: what it is, its target, the checks that cases share, and the cases."""

import re
import textwrap
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from quality_pipeline.errors import UsageError
from quality_pipeline.generation.targets import URL_VARIABLE, ChosenTarget
from quality_pipeline.records import Json
from quality_pipeline.triage.drafts import as_yaml
from quality_pipeline.triage.fixture_files import write_file

FILL_IN = f"""\
Fill in `target`. As it stands, it posts {{"question": ...}} to the URL in the environment \
variable {URL_VARIABLE}. Set that, or put one of these in its place:
  target: {{type: http, url: "http://localhost:8000/chat", body: {{message: "{{{{question}}}}"}}}}
  target: {{type: python, function: "bot.py:answer", folder: ..}}"""

_WIDTH = 96
_LONGEST_SLUG = 32
_WORD = re.compile(r"[^\W_]+")


class NewCase(NamedTuple):
    fields: Json  # a case's keys
    note: str  # for whoever reads the file
    held_back: Json = {}  # noqa: RUF012 - checks that it cannot pass until a person has edited it


class Order(NamedTuple):
    """What a person asks for."""

    size: int
    output: Path | None = None
    target: str | None = None
    with_contexts: bool | None = None  # None leaves it to the target
    overwrite: bool = False

    def gives_contexts(self, target: ChosenTarget) -> bool:
        return target.needs_contexts if self.with_contexts is None else self.with_contexts


class Written(NamedTuple):
    path: Path
    target: ChosenTarget
    cases: Sequence[NewCase]


def slug(text: str) -> str:
    """The text's first words, for an id or a file's name."""
    words = " ".join(_WORD.findall(text[:200].lower()))
    return next(iter(textwrap.wrap(words, _LONGEST_SLUG)), "").replace(" ", "-")


def require_free(paths: Iterable[Path], *, overwrite: bool) -> None:
    for path in paths:
        if path.is_dir() or path.suffix.lower() not in (".yaml", ".yml"):
            raise UsageError(f"--output must name a .yaml file, and {path} is none.")
        if path.exists() and not overwrite:
            raise UsageError(f"{path} exists. Pass --force to replace it, or --output for another.")


def write_suite(
    path: Path, about: str, target: ChosenTarget, cases: Sequence[NewCase], order: Order
) -> Written:
    require_free([path], overwrite=order.overwrite)
    try:
        write_file(path, suite_text(path.parent, about, target, cases))
    except OSError as error:
        raise UsageError(f"{path} cannot be written: {error.strerror}") from None
    return Written(path, target, cases)


def suite_text(folder: Path, about: str, target: ChosenTarget, cases: Sequence[NewCase]) -> str:
    shared = _shared([case.fields["expect"] for case in cases])
    told = f"The target is {target.origin}." if target.origin else FILL_IN
    parts = [
        _comment(about) + as_yaml({"kind": "gate"}),
        _comment(told) + as_yaml(target.keys(folder)),
        _comment("Of every case, unless it sets the same key.") + as_yaml({"expect": shared})
        if shared
        else None,
        "cases:\n" + "\n".join(_case_text(case, shared) for case in cases),
    ]
    return "\n".join(filter(None, parts))


def _shared(expects: Sequence[Json]) -> Json:
    """The checks that every case has."""
    return {
        key: wanted
        for key, wanted in expects[0].items()
        if len(expects) > 1 and all(other.get(key) == wanted for other in expects)
    }


def _case_text(case: NewCase, shared: Json) -> str:
    own = {key: wanted for key, wanted in case.fields["expect"].items() if key not in shared}
    fields = {key: value for key, value in (case.fields | {"expect": own}).items() if value}
    listed = as_yaml({"cases": [fields]}, short_lists=True).removeprefix("cases:\n")
    later = as_yaml(case.held_back, short_lists=True).splitlines() if case.held_back else []
    return _comment("\n".join([case.note, *(f"  {line}" for line in later)])) + listed


def _comment(text: str) -> str:
    """Whatever the text holds, it stays a comment. Indented lines are not wrapped."""
    lines = []
    for line in text.split("\n"):
        shown = "".join(letter if letter.isprintable() else " " for letter in line)
        wrapped = textwrap.wrap(shown, _WIDTH, break_long_words=False, break_on_hyphens=False)
        lines += [shown] if shown.startswith("  ") else wrapped
    return "".join(f"# {line}\n" for line in lines)
