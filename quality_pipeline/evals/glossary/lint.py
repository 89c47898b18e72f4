"""Whether the names that a term or a golden query points at still exist."""

from collections.abc import Sequence

from quality_pipeline.evals.glossary.schema import Schema, Table, split_name
from quality_pipeline.evals.glossary.terms import Term
from quality_pipeline.evals.ranking.queries import GoldenQuery
from quality_pipeline.scoring.checks.outcome import CheckResult


def lint_term(term: Term, schema: Schema) -> list[CheckResult]:
    tables = {name: schema.tables(split_name(name)) for name in term.table_names}
    # The fields of a renamed table are looked for under its likely new name.
    within = [
        table
        for name, found in tables.items()
        for table in found or schema.tables(split_name(schema.nearest_table(split_name(name))))
    ]
    checks = [_table(name, schema) for name in tables]
    checks += [_field(name, within, schema) for name in dict.fromkeys(term.field_names)]
    return checks or [CheckResult("names", "skipped", reason="it points at no table or field")]


def lint_query(query: GoldenQuery, schema: Schema) -> list[CheckResult]:
    pinned = () if isinstance(query.must_rank, int) else query.must_rank
    return [_either(name, schema) for name in dict.fromkeys([*query.relevant, *pinned])]


def _either(name: str, schema: Schema) -> CheckResult:
    path = split_name(name)
    if len(path) == 1:
        is_field = not schema.tables(path) and schema.has_field(path, ())
    else:
        is_field = bool(schema.tables(path[:-1])) or (
            not schema.tables(path[-1:]) and schema.has_field(path[-1:], ())
        )
    return _field(name, (), schema) if is_field else _table(name, schema)


def _table(name: str, schema: Schema) -> CheckResult:
    path = split_name(name)
    if schema.tables(path):
        return CheckResult(f"table {name}", "passed")
    return _stale("table", name, schema.nearest_table(path))


def _field(name: str, within: Sequence[Table], schema: Schema) -> CheckResult:
    path = split_name(name)
    if schema.has_field(path, within):
        return CheckResult(f"field {name}", "passed")
    return _stale("field", name, schema.nearest_field(path, within))


def _stale(kind: str, name: str, nearest: str | None) -> CheckResult:
    hint = f"the nearest is {nearest}" if nearest else "the schema lists no columns"
    reason = f"there is no {kind} {name}; {hint}"
    return CheckResult(f"{kind} {name}", "failed", None, reason, name, nearest)
