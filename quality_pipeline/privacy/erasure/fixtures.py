"""The fixtures that were made from erased turns, or from turns that repeat them."""

import re
from pathlib import Path
from typing import NamedTuple

from quality_pipeline.privacy.erasure.search import ErasureScope
from quality_pipeline.triage.activation import TURN_KEY, read_text
from quality_pipeline.warehouse.project import Project

_ACTIVATED = re.compile(r"""^activated: *["']?[0-9a-f]{32}""", re.MULTILINE)


class Fixtures(NamedTuple):
    inert: list[Path]
    activated: list[Path]  # rewritten by a person, and so theirs to delete


def fixtures_of(project: Project, scope: ErasureScope) -> Fixtures:
    """Also those that were moved, are broken, or were left half written."""
    found, turn_keys = Fixtures([], []), scope.hashes | scope.edited
    for path in sorted(project.evals.rglob("*")):
        if path.suffix.lower() in (".yaml", ".yml", ".partial") and path.is_file():
            text = read_text(path)
            if (key := TURN_KEY.search(text)) and key[1] in turn_keys:
                (found.activated if _ACTIVATED.search(text) else found.inert).append(path)
    return found
