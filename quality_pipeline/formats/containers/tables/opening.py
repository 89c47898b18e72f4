"""A table's bytes."""

import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO

Opener = Callable[[], IO[bytes]]  # the file's bytes from their start, decompressed


@contextmanager
def seekable(opener: Opener) -> Iterator[IO[bytes]]:
    """Workbooks and Parquet files are read from their end, which a gzip stream cannot do."""
    stream = opener()
    if stream.seekable():
        yield stream
        return
    with tempfile.TemporaryFile() as copy:
        shutil.copyfileobj(stream, copy)
        copy.seek(0)
        yield copy
