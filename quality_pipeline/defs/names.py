"""The names of one project's definitions, which a prefix keeps apart from a team's own."""

import inspect
import re
from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any, NamedTuple

import dagster as dg

from quality_pipeline.errors import UsageError

RESOURCE = "quality"


class Names(NamedTuple):
    prefix: tuple[str, ...] = ()

    @classmethod
    def under(cls, key_prefix: str | Sequence[str] | None) -> "Names":
        parts = (key_prefix,) if isinstance(key_prefix, str) else tuple(key_prefix or ())
        if not all(re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", part) for part in parts):
            raise UsageError(f"key_prefix takes letters, digits and _, not {key_prefix!r}.")
        return cls(parts)

    def key(self, asset: str) -> dg.AssetKey:
        return dg.AssetKey([*self.prefix, asset])

    def of(self, name: str) -> str:
        """For a job, op, sensor, schedule or resource."""
        return "_".join([*self.prefix, name])

    def bound(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """The function, asking for this project's resource, since Dagster goes by the name."""
        if not self.prefix:
            return function
        ours, given = self.of(RESOURCE), inspect.signature(function)

        @wraps(function)
        def renamed(*arguments: Any, **named: Any) -> Any:
            named[RESOURCE] = named.pop(ours)
            return function(*arguments, **named)

        taken = [
            p.replace(name=ours) if p.name == RESOURCE else p for p in given.parameters.values()
        ]
        renamed.__signature__ = inspect.Signature(taken)  # type: ignore[attr-defined]
        # With no return type, since Dagster cannot see that this may give a generator.
        hints = [hint for hint in function.__annotations__.items() if hint[0] != "return"]
        renamed.__annotations__ = {ours if name == RESOURCE else name: hint for name, hint in hints}
        return renamed
