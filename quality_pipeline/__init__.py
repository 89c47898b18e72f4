"""Tells a team whether its RAG or agent product still gives good answers.

`evaluate` scores turns, `sql` reads a project's warehouse, `expect` asserts on one answer, and
`build_defs` gives Dagster definitions. Each is imported at its first use.
"""

from importlib import import_module

TYPE_CHECKING = False  # type checkers take it as true, and `typing` need not be imported
if TYPE_CHECKING:
    from quality_pipeline.api.evaluation import evaluate
    from quality_pipeline.api.expectations import expect
    from quality_pipeline.api.queries import sql
    from quality_pipeline.defs.build import build_defs
    from quality_pipeline.errors import QualityError, UsageError

__all__ = ["QualityError", "UsageError", "build_defs", "evaluate", "expect", "sql"]

_HOMES = {
    "evaluate": "api.evaluation",
    "expect": "api.expectations",
    "sql": "api.queries",
    "build_defs": "defs.build",
    "QualityError": "errors",
    "UsageError": "errors",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
