"""Text files that a user names, plain or compressed."""

import io
from collections.abc import Iterator
from pathlib import Path

from quality_pipeline.errors import UsageError, describe
from quality_pipeline.formats.containers.log_file import open_log


def read_lines(path: Path) -> Iterator[str]:
    try:
        with open_log(path) as log:
            yield from io.TextIOWrapper(log.open(), "utf-8-sig")
    except UnicodeError:
        raise UsageError(f"{path} is not UTF-8 text: save it as UTF-8.") from None
    except OSError as error:
        raise UsageError(f"{path} cannot be read: {error.strerror or error}") from None
    except Exception as error:  # each compression library has error types of its own
        raise UsageError(f"{path} cannot be decompressed: {describe(error)}") from None
