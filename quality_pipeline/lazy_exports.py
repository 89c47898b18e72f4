"""A package's names that are slow to import, so that its other modules stay quick to."""

from collections.abc import Callable
from importlib import import_module


def lazy_exports(package: str, **homes: str) -> Callable[[str], object]:
    """A package's `__getattr__`. It imports each name from its module there, at its first use."""

    def find(name: str) -> object:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(import_module(f"{package}.{homes[name]}"), name)

    return find
