"""Span times as whole nanoseconds, which a float could not hold."""

from datetime import UTC, datetime, timedelta

from quality_pipeline.text.values import LARGEST_INTEGER, as_number

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def nanoseconds(logged: object) -> int | None:
    """From ISO text, which is UTC unless it says otherwise, or an epoch count in any unit."""
    if isinstance(logged, str) and logged.isdecimal() and len(logged) < 20:
        logged = int(logged)
    number = logged if type(logged) is int else as_number(logged)
    if number is not None:
        scale = next((10**power for power in (9, 6, 3) if number < 10 ** (20 - power)), 1)
        count = number * scale
    else:
        try:
            parsed = datetime.fromisoformat(str(logged).removesuffix(" UTC"))
        except ValueError:
            return None
        elapsed = parsed.replace(tzinfo=parsed.tzinfo or UTC) - _EPOCH
        count = elapsed // timedelta(microseconds=1) * 1000
    return int(count) if 0 < count <= LARGEST_INTEGER else None


def moment(count: int) -> datetime:
    return _EPOCH + timedelta(microseconds=count // 1000)
