"""DuckDB, in memory, over the Delta tables and the state database."""

from __future__ import annotations

import glob
import re
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date, timedelta
from functools import cache
from pathlib import Path
from typing import Any, Self

import duckdb
import pyarrow as pa
import sqlalchemy as sa

from quality_pipeline.errors import UsageError
from quality_pipeline.lazy_polars import pl
from quality_pipeline.packaged import packaged_path
from quality_pipeline.records import Json
from quality_pipeline.warehouse import catalogue, state_tables
from quality_pipeline.warehouse.connections import Connection
from quality_pipeline.warehouse.delta import StoredTable
from quality_pipeline.warehouse.kept_days import kept_days
from quality_pipeline.warehouse.outages import outage_in
from quality_pipeline.warehouse.project import Project

_MACROS = (
    "plus_four_margin",
    "plus_four_low",
    "plus_four_high",
    "moments",
    "fits",
    "sums_of",
    "mean_low",
    "mean_high",
)
_DELTA_VIEWS = (
    "raw_events",
    "extracted_turns",
    "conversations",
    "conversation_turns",
    "conversation_signals",
    "tool_calls",
    "turn_topics",
    "judged_scores",
    "claim_verdicts",
    "scores",
    "causes",
    "daily_aggregates",
    "daily_scores",
    "changes",
    "context_quality",
)
_STATE_VIEWS = {
    "body_access": state_tables.BODY_READS,
    "rejected_records": state_tables.REJECTED_RECORDS,
    "source_files": state_tables.SOURCE_FILES,
    "ingests": state_tables.INGESTS,
    "judge_replies": state_tables.JUDGE_REPLIES,
    "judge_spend": state_tables.JUDGE_SPEND,
    "eval_runs": state_tables.EVAL_RUNS,
    "eval_results": state_tables.EVAL_RESULTS,
    "eval_answers": state_tables.EVAL_ANSWERS,
    "warnings": state_tables.TIMED_WARNINGS,
    "incidents": state_tables.INCIDENTS,
    "corrections": state_tables.CORRECTIONS,
    "dismissals": state_tables.DISMISSALS,
    "ratings": state_tables.RATINGS,
    "drift_checks": state_tables.DRIFT_CHECKS,
    "outbox": state_tables.OUTBOX,
    "replays": state_tables.REPLAYS,
    "promotions": state_tables.PROMOTIONS,
    "topics": state_tables.TOPICS,
    "audits": state_tables.AUDITS,
    "audit_turns": state_tables.AUDIT_TURNS,
    "audit_labels": state_tables.AUDIT_LABELS,
}
VIEWS = (*_DELTA_VIEWS, *_STATE_VIEWS)
# Steps that several of our queries share. They are made in the schema `stored`.
_INNER_VIEWS = ("current_scores", "daily_metrics", "turn_slices")

_WORTH_A_UNION = 4  # files that need not be opened
_ONLY_READS = "`quality sql` is read-only"
# A PIVOT is several statements in one. What any of them may do is settled by the locks.
_QUERY_TYPES = duckdb.StatementType.SELECT, duckdb.StatementType.EXPLAIN, duckdb.StatementType.MULTI
_LOCKS = """
set enable_external_access = false;
set autoload_known_extensions = false;
set python_enable_replacements = false;
set lock_configuration = true;
begin transaction read only
"""
_READS_CATALOGUE = re.compile(
    r"\b(show|describe|information_schema|duckdb_|pragma_|sqlite_|pg_|query(_table)?\s*\()", re.I
)
_STORED_TABLE = re.compile(rf"\bstored\.(?:{'|'.join(t.name for t in catalogue.TABLES)})\b")
_ARROW_TYPES = {
    sa.Text: catalogue.TEXT,
    sa.JSON: catalogue.TEXT,
    sa.Integer: catalogue.COUNT,
    sa.Float: catalogue.NUMBER,
    sa.Boolean: catalogue.FLAG,
    sa.Date: pa.date32(),
    state_tables.UtcTime: catalogue.TIME,
}


@cache
def sql_text(name: str) -> str:
    """A file of `sql/` without its comments, whose words must not be taken for views' names."""
    text = (packaged_path("sql") / f"{name}.sql").read_text(encoding="utf-8")
    return re.sub(r"(?m)^ *--.*\n", "", text)


class Queries:
    """Runs `sql/` over the public views, and the tables behind them in the schema `stored`."""

    def __init__(
        self, project: Project, days: Collection[date] | None = None, *, as_written: bool = False
    ) -> None:
        """With `days`, the Delta tables hold those days only.

        `as_written` keeps the order of joins. It is for queries that read whole days, where
        DuckDB's guesses of row counts are far too low and make it hold the wider side in memory.
        """
        self._project, self._days, self._as_written = project, days, as_written
        self._provided: set[str] = set()
        self._snapshots: dict[catalogue.Table, StoredTable] = {}
        self._connection = self._connect()
        self._connection.plan_joins(as_written=as_written)
        self._duckdb = self._connection.duckdb

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        self._connection.is_reusable &= failure is None
        self._connection.give_back()

    def frame(self, name: str, **parameters: Any) -> pl.DataFrame:
        return pl.DataFrame(self._relation(name, parameters).to_arrow_table())

    def keep(self, name: str, parts: Sequence[Collection[date]] = (), **parameters: Any) -> None:
        """Hold the query's rows as a table, named after its file, for later queries.

        With `parts`, it runs on those days in turn, and is held compressed, to bound the memory.
        """
        table = name.rpartition("/")[2]
        if len(parts) < 2:
            self._provide(sql_text(name))
            self._connection.create("table", table, sql_text(name), parameters)
            return
        self.snapshots(_tables_behind(_words(sql_text(name))))
        self._connection.is_reusable = False
        self._duckdb.sql("attach if not exists ':memory:' as kept (compress)")
        for days in parts:
            with self.of_days(days) as part:
                self._duckdb.register("part", part._relation(name, parameters).to_arrow_table())
            self._duckdb.sql(
                f"create table if not exists kept.{table} as from part limit 0;"
                f"insert into kept.{table} from part; checkpoint kept"
            )
            self._duckdb.unregister("part")
        self._duckdb.sql(f"create view {table} as from kept.{table}")

    def keep_files(self, name: str, paths: Sequence[str]) -> None:
        """As `keep`, for a query whose rows are in these Parquet files."""
        self._connection.create("view", name.rpartition("/")[2], f"from {_parquet(paths)}")

    def of_days(self, days: Collection[date]) -> Queries:
        """For other days of the same versions of the tables that this has opened."""
        other = Queries(self._project, days, as_written=self._as_written)
        other._snapshots = dict(self._snapshots)
        return other

    def narrowed(self, table: catalogue.Table, rows: pl.DataFrame) -> Queries:
        """Queries in which the table has only these rows, with null in any other column."""
        part = self.of_days(())
        part._is_first(table.name)
        part._connection.needs(f"stored.{table.name}", object())
        with part._changing():
            source = part._registered(table, table.conform(rows).to_arrow())
            part._duckdb.execute(f"create or replace view stored.{table.name} as {source}")
        return part

    def by_day(
        self, name: str, days: Collection[date] | None = None, **parameters: Hashable
    ) -> Iterator[pl.DataFrame]:
        """A query's rows for each day that has turns, or among `days`. See `kept_days`."""

        def read(some: list[date]) -> pl.DataFrame:
            with self.of_days(some) as part:
                return part.frame(name, **parameters)

        tables = _tables_behind(_words(sql_text(name)))
        return self._kept((name, *parameters.items()), tables, days, read)

    def columns_by_day(
        self, columns: tuple[str, ...], days: Collection[date] | None = None, **derived: pl.Expr
    ) -> Iterator[pl.DataFrame]:
        """The same for columns of the turns. Polars reads long text in half of DuckDB's time."""
        (turns,) = self.snapshots([catalogue.EXTRACTED_TURNS]).values()
        return self._kept(
            (*columns, *derived),
            [],
            days,
            lambda some: turns.scan(some).select("day", *columns, **derived).collect(),
        )

    def _kept(
        self,
        name: Hashable,
        tables: Collection[catalogue.Table],
        days: Collection[date] | None,
        read: Callable[[list[date]], pl.DataFrame],
    ) -> Iterator[pl.DataFrame]:
        """With no such day, it gives one empty frame, which has the columns."""
        opened = self.snapshots([*tables, catalogue.EXTRACTED_TURNS])
        turns = opened.pop(catalogue.EXTRACTED_TURNS)
        stored = {file.day for file in turns.data_files(self._days if days is None else days)}
        key = self._project.warehouse, name
        return kept_days(key, turns, opened.values(), stored or [date.min], read)

    def rows(self, name: str, **parameters: Any) -> list[Json]:
        self._provide(sql_text(name))
        result = self._duckdb.execute(sql_text(name), parameters or None)  # a relation binds twice
        return [*_decoded(result.description, result.fetchall())]

    @contextmanager
    def read_only(self, query: str) -> Iterator[tuple[list[str], Iterator[Json]]]:
        """A user's query: its columns and rows."""
        with self._sandboxed(query) as relation:
            yield relation.columns, _decoded(relation.description, relation.iter_rows())

    def read_only_frame(self, query: str) -> pl.DataFrame:
        with self._sandboxed(query) as relation:
            rows = relation.to_arrow_table()
        for place, field in enumerate(rows.schema):
            if pa.types.is_interval(field.type):  # which Polars lacks; a month counts as 30 days
                spans = rows[place].to_pylist()
                lengths = [
                    s and timedelta(30 * s.months + s.days, 0, s.nanoseconds / 1000) for s in spans
                ]
                rows = rows.set_column(place, field.name, pa.array(lengths, pa.duration("us")))
        try:
            return pl.DataFrame(rows)
        except pl.exceptions.PolarsError as error:
            raise UsageError(f"Polars cannot hold a column; cast it to text. {error}") from None

    @contextmanager
    def _sandboxed(self, query: str) -> Iterator[duckdb.DuckDBPyRelation]:
        """DuckDB's complaints become usage errors."""
        try:
            with _UserQuery(self._project, self._days) as sandbox:
                yield sandbox.run(query)
        except duckdb.CatalogException as error:
            raise UsageError(f"{error}\nThe views are: {', '.join(VIEWS)}.") from None
        except (duckdb.PermissionException, duckdb.TransactionException) as error:
            raise UsageError(f"{_ONLY_READS}, and it opens no file or address.\n{error}") from None
        except duckdb.Error as error:
            raise outage_in(error) or UsageError(str(error)) from None

    def snapshots(self, tables: Collection[catalogue.Table]) -> dict[catalogue.Table, StoredTable]:
        """Opens these tables, as later queries will see them. No table is ahead of its input.

        So the last stage is opened first, and an input that was opened before it is opened again.
        """
        follows_a_new_one = False
        for table in reversed(catalogue.TABLES):
            earlier = self._snapshots.get(table)
            if follows_a_new_one if earlier else table in tables:
                follows_a_new_one = True
                self._snapshots[table] = stored = self._project.open(table)
                if earlier and earlier.version != stored.version and table.name in self._provided:
                    self._attach(stored)
        return {table: self._snapshots[table] for table in tables}

    def _connect(self) -> Connection:
        return Connection.borrow()

    def _relation(self, name: str, parameters: Json) -> duckdb.DuckDBPyRelation:
        self._provide(sql_text(name))
        return self._duckdb.sql(sql_text(name), params=parameters or None)

    def _define(self, name: str, statement: str) -> None:
        if self._connection.needs(name, statement):
            with self._changing():
                self._duckdb.execute(statement.replace("create", "create or replace", 1))

    @contextmanager
    def _changing(self) -> Iterator[None]:
        """After a failure, which a caller may catch, the connection lacks what it has on record."""
        try:
            yield
        except BaseException:
            self._connection.is_reusable = False
            raise

    def _provide(self, query: str, *, filled: bool = True) -> None:
        """Makes what the query names, and no more: making it all takes longer than most queries."""
        words = _words(query)
        self.snapshots(_tables_behind(words))
        for macro in _MACROS:
            if macro in words and self._is_first(f"macros/{macro}"):
                self._provide(definition := sql_text(f"macros/{macro}"))
                self._define(macro, definition)
        for table in catalogue.TABLES:
            if table.name in words and self._is_first(table.name):
                self._attach(self._snapshots[table])
        named = _words(_STORED_TABLE.sub("", query))  # a table's view may be built on this query
        for view in (*_INNER_VIEWS, *VIEWS):
            if view in named and self._is_first(f"views/{view}"):
                if view in _STATE_VIEWS:
                    self._attach_state(_STATE_VIEWS[view], filled=filled)
                for name, definition in self._definitions(view).items():
                    self._provide(definition, filled=filled)
                    self._define(name, f"create view {name} as {definition}")

    def _definitions(self, view: str) -> dict[str, str]:
        """The SQL of the view, after that of any view which only it reads."""
        return {f"stored.{view}" if view in _INNER_VIEWS else view: sql_text(f"views/{view}")}

    def _is_first(self, name: str) -> bool:
        is_new = name not in self._provided
        self._provided.add(name)
        return is_new

    def _attach(self, stored: StoredTable) -> None:
        table, files = stored.table, stored.files(self._days)
        if not self._connection.needs(f"stored.{table.name}", tuple(files)):  # files never change
            return
        with self._changing():
            if not files:
                rows = self._registered(table, pa.Table.from_batches([], table.schema))
            elif stored.is_remote:  # DuckDB would have to download an extension to read S3
                self._connection.is_reusable = False
                rows = self._registered(table, stored.scan(self._days))
            else:
                rows = self._stored_rows(stored)
            self._duckdb.execute(f"create or replace view stored.{table.name} as {rows}")

    def _stored_rows(self, stored: StoredTable) -> str:
        """A query that gives a table's rows, from memory where that is the cheaper way."""
        table, files = stored.table, stored.files(self._days)
        unheld, held = stored.split(self._days)
        if unheld and len(files) - len(unheld) < _WORTH_A_UNION:
            self._duckdb.unregister(f"rows_of_{table.name}")
            return self._local_rows(table, files)
        rows = self._registered(table, pl.concat(held).to_arrow())
        return f"{self._local_rows(table, unheld)} union all {rows}" if unheld else rows

    def _local_rows(self, table: catalogue.Table, files: list[str]) -> str:
        """A query that gives the rows of these files."""
        day = "parse_filename(parse_dirpath(filename))[5:]::date as day"
        columns = ", ".join(day if c.name == "day" else f'"{c.name}"' for c in table.columns)
        return f"select {columns} from {_parquet(files)}"

    def _registered(self, table: catalogue.Table, rows: object) -> str:
        """A query that gives rows which Arrow or Polars holds."""
        self._duckdb.register(f"rows_of_{table.name}", rows)
        return f"from rows_of_{table.name}"

    def _attach_state(self, table: sa.Table, *, filled: bool) -> None:
        schema = pa.schema(
            (column.name, arrow_type)
            for column in table.columns
            for sql_type, arrow_type in _ARROW_TYPES.items()
            if isinstance(column.type, sql_type)
        )
        as_text = (
            sa.cast(column, sa.Text).label(column.name)
            if isinstance(column.type, sa.JSON)
            else column
            for column in table.columns
        )
        rows = self._project.state.read(sa.select(*as_text)) if filled else []
        copied = pa.Table.from_pylist([row._asdict() for row in rows], schema)
        self._duckdb.register("arrow_rows", copied)
        self._connection.create("table", f"stored.{table.name}", "from arrow_rows")
        self._duckdb.unregister("arrow_rows")


class _UserQuery(Queries):
    """Runs one query of a user's in a DuckDB that can open no file and change no table."""

    def run(self, query: str) -> duckdb.DuckDBPyRelation:
        statements = self._duckdb.extract_statements(query)
        if len(statements) != 1 or statements[0].type not in _QUERY_TYPES:
            raise UsageError(f"{_ONLY_READS}: give it one SELECT, PIVOT or EXPLAIN statement.")
        self.snapshots(catalogue.TABLES)  # any query finds out that the warehouse is unusable
        self._provide(query)
        if _READS_CATALOGUE.search(query):  # state tables are copied into memory, so not filled
            self._provide(" ".join([*_MACROS, *VIEWS]), filled=False)
        self._duckdb.sql(_LOCKS)
        # The outer select gives repeated column names a suffix.
        return self._duckdb.sql(query).select("*")

    def _connect(self) -> Connection:
        connection = Connection()
        connection.is_reusable = False  # since it gets locked
        return connection

    def _stored_rows(self, stored: StoredTable) -> str:
        return self._local_rows(stored.table, stored.files(self._days))

    def _definitions(self, view: str) -> dict[str, str]:
        """Adds `promoted_to`. Our own queries do without it, and so without the state database."""
        if view != catalogue.EXTRACTED_TURNS.name:
            return super()._definitions(view)
        plain, stamped = sql_text(f"views/{view}"), sql_text("views/stamped_turns")
        return {"stored.unstamped_turns": plain, view: stamped}

    def _local_rows(self, table: catalogue.Table, files: list[str]) -> str:
        """Arrow reads them, since DuckDB may overwrite any path that it is allowed to read."""
        from pyarrow import dataset  # slow to import

        rows = dataset.dataset(
            files,
            table.schema,
            "parquet",
            partitioning=dataset.partitioning(pa.schema([table.schema.field("day")]), None, "hive"),
            partition_base_dir=str(Path(files[0]).parents[1]),
        )
        return self._registered(table, rows)


def _parquet(paths: Sequence[str]) -> str:
    listed = ", ".join("'" + glob.escape(path).replace("'", "''") + "'" for path in paths)
    # Hive partitioning would also read folders above the project, such as "app=shop/".
    return f"read_parquet([{listed}], hive_partitioning = false)"


def _words(query: str) -> set[str]:
    return {*re.findall(r"\w+", query.lower())}


def _tables_behind(words: set[str]) -> list[catalogue.Table]:
    """The Delta tables that a query with these words reads, itself or through views."""
    views = words & {*VIEWS, *_INNER_VIEWS}
    further = words.union(*(_words(sql_text(f"views/{view}")) for view in views))
    if further != words:
        return _tables_behind(further)
    return [table for table in catalogue.TABLES if table.name in words]


def _decoded(description: Sequence[Any], rows: Iterable[Sequence[Any]]) -> Iterator[Json]:
    columns = [name for name, *_ in description]
    holds_json = [name for name, kind, *_ in description if kind == "JSON"]
    for row in rows:
        yield catalogue.with_json_decoded(dict(zip(columns, row, strict=True)), holds_json)
