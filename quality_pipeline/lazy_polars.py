"""Polars, imported at its first use. `quality sql` and `explain` then start a sixth sooner.

A module that uses this needs `from __future__ import annotations`, and no `pl` at its top level.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = ["pl"]


class _Polars:
    def __getattr__(self, name: str) -> object:
        setattr(self, name, found := getattr(import_module("polars"), name))
        return found


if TYPE_CHECKING:
    import polars as pl
else:
    pl = _Polars()
