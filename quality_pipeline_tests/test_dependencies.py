"""A library whose inner parts we use has an upper bound, so that `pip install .` keeps working."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from quality_pipeline_tests.support import REPOSITORY

# Modules that have no underscore, but that their makers' documentation does not offer either.
UNDOCUMENTED = ("celery.worker", "kombu.transport", "dagster_celery.")
# Attributes with an underscore that are Python's own, and those of a library, by its name.
NOT_A_LIBRARYS = {"_asdict", "_replace", "_fields", "_make", "_field_defaults", "_exit"}
LIBRARIES_OWN = dict.fromkeys(
    ("_executor", "_base_dir", "_conn_string", "_event_storage", "_run_storage"), "dagster"
)


def is_private(name):
    return name.startswith("_") and not name.endswith("__")


def inner_imports(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            start = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            for name in (start + alias.name for alias in node.names):
                if any(map(is_private, name.split("."))) or name.startswith(UNDOCUMENTED):
                    yield name.partition(".")[0]


def others_attributes(trees):
    """The private attributes that the code reads or sets on anything but itself."""
    nodes = [node for tree in trees for node in ast.walk(tree)]
    attributes = [n for n in nodes if isinstance(n, ast.Attribute) and is_private(n.attr)]
    own = [n for n in attributes if getattr(n.value, "id", None) in ("self", "cls")]
    used = {node.attr for node in attributes if node not in own}
    made = {n.attr for n in own if isinstance(n.ctx, ast.Store)}
    made |= {n.name for n in nodes if isinstance(n, ast.FunctionDef)}
    return used - made - NOT_A_LIBRARYS


@pytest.fixture(scope="module")
def trees():
    files = [*REPOSITORY.glob("quality_pipeline/**/*.py"), *REPOSITORY.glob("deploy/*.py")]
    return [ast.parse(file.read_bytes()) for file in files]


def test_every_library_whose_inner_parts_are_used_has_an_upper_bound(trees):
    project = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["project"]
    declared = map(
        Requirement, project["dependencies"] + project["optional-dependencies"]["cluster"]
    )
    bounded = {
        canonicalize_name(wanted.name)
        for wanted in declared
        if any(limit.operator in ("<", "<=", "==", "~=") for limit in wanted.specifier)
    }
    assert others_attributes(trees) <= LIBRARIES_OWN.keys()
    modules = {module for tree in trees for module in inner_imports(tree)}
    modules |= {*LIBRARIES_OWN.values()}
    modules -= {"quality_pipeline", *sys.stdlib_module_names}
    owners = packages_distributions()
    used = {canonicalize_name(name) for module in modules for name in owners[module]}
    assert {"dagster", "celery"} <= used <= bounded


def test_the_lock_file_names_only_public_hosts():
    lock = (REPOSITORY / "uv.lock").read_text()
    places = re.findall(r'(?:url|registry|path) = "(?:https://)?([^/"]*)', lock)
    assert set(places) == {"pypi.org", "files.pythonhosted.org"}
