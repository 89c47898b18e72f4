"""Arrow without NumPy and pandas, for the short commands that only read."""

import sys


def import_lean_arrow() -> None:
    """Arrow works without both, but imports them if it can, which takes a quarter of a second.

    They are hidden only while it looks for them, so other code can still import them.
    """
    hidden = dict.fromkeys(("numpy", "pandas"))
    if sys.modules.keys() & {"pyarrow", *hidden}:
        return
    sys.modules.update(hidden)  # type: ignore[arg-type]
    try:
        import pyarrow as pa

        pa.array([0], pa.timestamp("us", "UTC")).to_pylist()  # makes it look for pandas now
    finally:
        for name in hidden:
            del sys.modules[name]
