"""An open log file, whose bytes can be read more than once and come decompressed."""

import io
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from xopen import xopen

from quality_pipeline.digests import digest_bytes
from quality_pipeline.errors import RecordError
from quality_pipeline.formats.containers.entries import CHUNK_BYTES

# Logs shrink 5 to 50 times. Below the floor any ratio is allowed.
MAX_EXPANSION = 500
EXPANSION_FLOOR_BYTES = 512 * 2**20

_SAMPLED_BYTES = 4096
_STEP_BYTES = 16_384  # small, since a damaged block takes its whole step with it


class LogFile:
    """Holds one handle, so that a rotation while it is read cannot swap the file."""

    def __init__(self, handle: IO[bytes]) -> None:
        self._descriptor = handle.fileno()
        self.size = os.fstat(self._descriptor).st_size
        self.is_compressed = False  # known once it has been opened

    @property
    def position(self) -> int:
        return os.lseek(self._descriptor, 0, os.SEEK_CUR)

    def open(self) -> io.BufferedReader:
        plain = self._plain(0)
        stream = xopen(plain, "rb", threads=0)
        self.is_compressed = stream is not plain
        if not self.is_compressed:
            return plain
        limit = max(EXPANSION_FLOOR_BYTES, MAX_EXPANSION * self.size)
        return io.BufferedReader(_Bounded(stream, limit), CHUNK_BYTES)

    def fingerprint(self, offset: int) -> str:
        """Of the start of the file and of the bytes before the offset. Appending keeps it."""
        length = min(offset, _SAMPLED_BYTES)
        return digest_bytes(self._plain(0).read(length) + self._plain(offset - length).read(length))

    def _plain(self, offset: int) -> io.BufferedReader:
        os.lseek(self._descriptor, offset, os.SEEK_SET)
        return open(self._descriptor, "rb", closefd=False)


@contextmanager
def open_log(path: Path) -> Iterator[LogFile]:
    with path.open("rb", buffering=0) as handle:
        if handle.seekable():
            yield LogFile(handle)
            return
        with tempfile.TemporaryFile(buffering=0) as copy:  # a pipe can be read only once
            shutil.copyfileobj(handle, copy)
            yield LogFile(copy)


class _Bounded(io.RawIOBase):
    def __init__(self, stream: Any, limit: int) -> None:
        self._stream, self._left = stream, limit

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._stream.read1(min(len(buffer), _STEP_BYTES))
        self._left -= len(data)
        if self._left < 0:
            raise RecordError(f"it expands more than {MAX_EXPANSION} times when decompressed")
        buffer[: len(data)] = data
        return len(data)
