"""The file that takes what Dagster's processes print, kept to a fixed size."""

import logging
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from logging.handlers import RotatingFileHandler
from pathlib import Path

MOST_BYTES = 5 * 2**20  # for the file, and again for the one before it

_LONGEST_LINE = 2**16
_DRAIN_SECONDS = 2


@contextmanager
def rotating_log(path: Path) -> Iterator[int]:
    """Gives a descriptor whose lines reach a fresh log. Its writers must end before the block."""
    path.write_bytes(b"")
    # A handler outlasts a full disk. A copy that stopped would block Dagster at its next line.
    log = RotatingFileHandler(path, maxBytes=MOST_BYTES, backupCount=1, encoding="utf-8")
    log.terminator = ""
    reading, writing = os.pipe()

    def copy() -> None:
        with os.fdopen(reading, "rb") as output:
            for line in iter(partial(output.readline, _LONGEST_LINE), b""):
                log.handle(logging.makeLogRecord({"msg": line.decode(errors="replace")}))
        log.close()

    copier = threading.Thread(target=copy, daemon=True)
    copier.start()
    try:
        yield writing
    finally:
        os.close(writing)
        copier.join(_DRAIN_SECONDS)
