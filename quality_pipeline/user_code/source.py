"""A hash of what a team's function does, read from its source without running it."""

import ast
import sys
from functools import lru_cache
from importlib.machinery import PathFinder
from pathlib import Path

from quality_pipeline.digests import digest


def source_digest(spec: str, folder: Path) -> str:
    """Covers the function and what it uses in its own file, but not comments or layout."""
    location, _, name = spec.strip().rpartition(":")
    path = folder / location if location.endswith(".py") else _module_file(location, folder)
    try:
        return digest(_used_source(path.read_bytes(), name.partition(".")[0]) if path else spec)
    except (OSError, SyntaxError, ValueError):  # loading the function will say what is wrong
        return digest(spec)


def _module_file(module: str, folder: Path) -> Path | None:
    places, found = [str(folder), *sys.path], None
    for part in module.split("."):
        if not (found := PathFinder.find_spec(part, places)):
            return None
        places = [*(found.submodule_search_locations or ())]
    return Path(found.origin) if found and found.origin else None


@lru_cache(maxsize=64)
def _used_source(source: bytes, name: str) -> list[str]:
    statements = ast.parse(source).body
    wanted, used = {name}, list[ast.stmt]()
    while more := [s for s in statements if s not in used and _names_set(s) & wanted]:
        used += more
        wanted |= {n.id for s in more for n in ast.walk(s) if isinstance(n, ast.Name)}
    return [_spelt(statement, wanted) for statement in statements if statement in used]


def _names_set(statement: ast.stmt) -> set[str]:
    """The names that a top-level statement defines or may change, as `WORDS.add(x)` does."""
    if isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        return {statement.name}
    if isinstance(statement, ast.Assign | ast.AnnAssign):
        targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
        return {n.id for target in targets for n in ast.walk(target) if isinstance(n, ast.Name)}
    inner = [*ast.walk(statement)]
    imported = {_imported_as(node) for node in inner if isinstance(node, ast.alias)}
    return imported | {node.id for node in inner if isinstance(node, ast.Name)}


def _spelt(statement: ast.stmt, wanted: set[str]) -> str:
    """An import counts only for the names that are used, so that another function may add one."""
    if isinstance(statement, ast.Import | ast.ImportFrom):
        names = sorted(alias.name for alias in statement.names if _imported_as(alias) in wanted)
        return f"{getattr(statement, 'module', '')}: {names}"
    return ast.unparse(statement)


def _imported_as(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]
