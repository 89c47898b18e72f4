"""Values from Parquet or a data frame, as the JSON values that a log would hold."""

import base64
import math
from collections.abc import Mapping
from datetime import date, time, timedelta
from decimal import Decimal

_MISSING_IN_PANDAS = ("NAType", "NaTType")


def as_json_value(value: object) -> object:
    if value is None or isinstance(value, (str, int)):
        return value
    if isinstance(value, Mapping):
        return {str(key): as_json_value(item) for key, item in value.items()}
    if hasattr(value, "_asdict"):
        return as_json_value(value._asdict())
    if hasattr(value, "tolist"):  # NumPy's arrays and numbers
        return as_json_value(value.tolist())
    if type(value).__name__ in _MISSING_IN_PANDAS:
        return None
    if isinstance(value, (list, tuple)):
        return [*map(as_json_value, value)]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    if isinstance(value, (date, time)):
        return value.isoformat()
    if isinstance(value, timedelta):
        return f"{value.total_seconds()} s"
    return format(value, "f") if isinstance(value, Decimal) else str(value)
