"""A quicker start for the short commands that only read."""

import sys
from importlib import import_module

_UNUSED = ("numpy", "pandas")


class _Hiding:
    def find_spec(self, name: str, *_: object, **__: object) -> None:
        if name in _UNUSED:
            raise ModuleNotFoundError(name=name)


def start_lean(arrow_module: str = "pyarrow") -> None:
    """Imports Arrow without NumPy and pandas, which it can do without.

    They take a quarter of a second. They are hidden only while it looks for them, so other code
    can still import them.
    """
    if sys.modules.keys() & {"pyarrow", *_UNUSED}:
        return
    sys.meta_path.insert(0, hiding := _Hiding())
    try:
        import pyarrow as pa

        import_module(arrow_module)
        pa.array([0], pa.timestamp("us", "UTC")).to_pylist()  # makes it look for pandas now
    finally:
        sys.meta_path.remove(hiding)
