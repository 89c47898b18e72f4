"""sql_must_reference."""

import logging
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

from quality_pipeline.records import Turn
from quality_pipeline.scoring.checks.outcome import Outcome, listed, tally
from quality_pipeline.scoring.checks.text import leaves
from quality_pipeline.text.values import parse_cell

if TYPE_CHECKING:
    from sqlglot import exp

# The first that parses the text is used.
DIALECTS = ("postgres", "mysql", "tsql", "snowflake", "bigquery", "duckdb", "oracle", "databricks")

_STATEMENT = re.compile(
    r"(?:[\s(;]++|(?:--|#|//)[^\n]*+|/\*(?:[^*]|\*(?!/))*+\*/)*+"
    r"(?:select|with|insert|update|delete|merge|create|alter|drop|truncate|explain|describe"
    r"|set|use|begin|declare|from(?=[^;]{1,500}\bselect\b))\b",
    re.IGNORECASE,
)
_FENCE = re.compile(r"```(?:\w{0,20}\s*\n|sql\b)?(.*?)```", re.DOTALL | re.IGNORECASE)
_EXPLAIN = re.compile(r"^\s*+explain(?: (?:analy[sz]e|verbose|query plan))*+", re.IGNORECASE)

# It warns of each statement that it only partly reads, and quotes it.
logging.getLogger("sqlglot").setLevel(logging.ERROR)


def check(tables: Sequence[str], turn: Turn) -> Outcome:
    found: set[str] = set()
    unparsed = []
    for call in turn.tool_calls:
        arguments = parse_cell(call.arguments or "") or call.arguments
        for text in (leaf for leaf in leaves(arguments) if isinstance(leaf, str)):
            for sql in filter(_STATEMENT.match, [text, *_FENCE.findall(text)]):
                if (names := _tables_in(sql)) is None:
                    unparsed.append(f"SQL that cannot be parsed: {sql}")
                found |= names or set()
    missing = [table for table in tables if _bare(table) not in found]
    actual = listed([*sorted(found), *unparsed])
    return tally(len(tables), missing, "no SQL refers to", listed(tables), actual)


def _bare(name: str) -> str:
    return name.rpartition(".")[2].strip(' "`[]').casefold()


@lru_cache(maxsize=256)
def _tables_in(sql: str) -> frozenset[str] | None:
    import sqlglot  # slow to import, and most commands never need it

    for dialect in DIALECTS:
        try:
            statements = [*filter(None, sqlglot.parse(_EXPLAIN.sub("", sql), read=dialect))]
        except (sqlglot.errors.SqlglotError, RecursionError):
            continue
        if not all(isinstance(statement, sqlglot.exp.Command) for statement in statements):
            tables = (table for each in statements for table in each.find_all(sqlglot.exp.Table))
            return frozenset(_bare(table.name) for table in tables if _is_stored(table))
    return None


def _is_stored(table: "exp.Table") -> bool:
    """False for a name that the statement itself defines."""
    if not table.name or table.db:
        return bool(table.name)
    name, parent = table.name.casefold(), table.parent
    if parent and parent.key == "use":
        return False
    if parent and parent.key in ("update", "delete"):  # UPDATE s SET ... FROM sales AS s
        others = (other for other in parent.find_all(type(table)) if other is not table)
        if any(other.alias.casefold() == name for other in others):
            return False
    return not _is_cte(table, name)


def _is_cte(table: "exp.Table", name: str) -> bool:
    """Within its own body, and in those before it, a CTE's name still means the stored table."""
    child, node = table.parent, table.parent
    while node:
        visible = [] if child and child.key == "with" else getattr(node, "ctes", [])
        if node.key == "with" and child:
            visible = node.expressions[: None if node.args.get("recursive") else child.index]
        elif node.key in ("update", "delete", "merge") and not (child and child.key == "with"):
            clauses = (clause for clause in node.iter_expressions() if clause.key == "with")
            visible = [cte for clause in clauses for cte in clause.expressions]
        if any(cte.alias.casefold() == name for cte in visible):
            return True
        child, node = node, node.parent
    return False
