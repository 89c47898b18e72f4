"""A full disk or a lost server, as one message that holds no secret, whichever library met it."""

import errno
import re

import sqlalchemy as sa

from quality_pipeline.errors import QualityError

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_OUR_FAULTS = (sa.exc.DataError, sa.exc.IntegrityError, sa.exc.ProgrammingError)
_COLOURS = re.compile(r"\x1b\[\d+m")


class StorageError(QualityError):
    """It says nothing about the data, so it is never stored as a record's or a rule's failure."""

    def __init__(self, what: str, cause: str) -> None:
        super().__init__(what, cause)

    def __str__(self) -> str:
        what, cause = self.args
        return f"{what}: {cause.rstrip('.')}. Nothing is lost: run again when that is put right."


def outage_in(error: BaseException | None) -> StorageError | None:
    """Polars and DuckDB read lazily, and Dagster has its own storage, so theirs arise anywhere."""
    if error is None or isinstance(error, QualityError):
        return error if isinstance(error, StorageError) else None
    if cause := database_cause(error):
        return StorageError("cannot use Dagster's storage", cause)
    if isinstance(error, OSError) and error.errno in _NO_ROOM:
        return StorageError(f"cannot write {error.filename or 'a file'}", str(error.strerror))
    if "object-store error: Generic S3 error" in str(error):
        return StorageError("cannot read the warehouse on S3", file_cause(error))
    return outage_in(error.__cause__)


def raise_if_outage(error: Exception) -> None:
    """For code that catches every error in order to go on."""
    if outage := outage_in(error):
        raise outage from None


def database_cause(error: BaseException) -> str | None:
    """The driver's first line. The rest can quote the statement and its values."""
    if isinstance(error, sa.exc.DBAPIError) and not isinstance(error, _OUR_FAULTS):
        return str(error.orig).strip().partition("\n")[0]
    return None


def file_cause(error: BaseException | str) -> str:
    """Of S3's errors only the end or the code, since a refusal repeats the signed request."""
    text = _COLOURS.sub("", str(error)).strip()
    if code := re.search(r"<Code>(\w+)</Code>", text):
        return code[1]
    if "Error performing" in text:
        text = re.split(r"↳|\n +\d+: | - ", text)[-1].partition(" (path: ")[0]
    return " ".join(re.sub(r"\s*↳", ":", text).split())
