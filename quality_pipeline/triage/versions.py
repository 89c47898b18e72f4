"""Lets a write notice that what it replaces is no longer what its writer saw."""

from quality_pipeline.digests import digest
from quality_pipeline.errors import StaleError


def version_of(*values: object) -> str:
    """A short name for these JSON values, for a form to send back with its edit."""
    return digest(*values)[:16]


def require_version(seen: str | None, current: str, what: str, newer: str | None = None) -> None:
    """Refuses a write that was made from another version. With no `seen`, any write passes."""
    if seen and seen != current:
        raise StaleError(
            f"{what} has changed since this page was opened, so nothing was written.",
            current,
            newer,
        )
