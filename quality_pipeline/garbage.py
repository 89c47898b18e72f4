"""Python's garbage collector, set for processes that import much and then work in batches."""

import atexit
import gc

_OBJECTS_OF_IMPORTS = 1_000_000
_OBJECTS_A_COLLECTION = 50_000


def collect_seldom() -> None:
    """Modules are no garbage, and batches make no cycles, so collecting often only costs time."""

    def after_imports(*_: object) -> None:
        gc.set_threshold(_OBJECTS_A_COLLECTION)

    gc.set_threshold(_OBJECTS_OF_IMPORTS)
    gc.callbacks.append(after_imports)
    atexit.register(gc.freeze)  # or shutting down would take a tenth of a short command's time
