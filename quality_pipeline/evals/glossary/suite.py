"""A suite that holds a glossary, and golden queries, to a database's schema."""

import re
from collections import Counter
from functools import partial
from pathlib import Path
from typing import Annotated

from msgspec import Meta

from quality_pipeline.config import Section, Text
from quality_pipeline.errors import TargetError, UsageError
from quality_pipeline.evals.glossary.catalogue import read_catalogue
from quality_pipeline.evals.glossary.database import read_database
from quality_pipeline.evals.glossary.lint import lint_query, lint_term
from quality_pipeline.evals.glossary.schema import Schema
from quality_pipeline.evals.glossary.terms import Term, read_terms
from quality_pipeline.evals.ranking import RankingSuite
from quality_pipeline.evals.ranking.queries import GoldenQuery, load_queries
from quality_pipeline.evals.results import CaseResult, Run, target_error
from quality_pipeline.evals.suite import RunOptions, Suite
from quality_pipeline.evals.yaml_reader import keys_of, read_document, read_yaml
from quality_pipeline.user_code.deadlines import within

SCHEMA = "(schema)"  # the id of the case under which an unreadable database is recorded


class SchemaSource(Section, frozen=True):
    """Where the database's tables and columns are read from. Give `url_env` or `catalogue`."""

    url_env: Text | None = None
    """The environment variable that holds the database's URL. The connection is read-only, and no
    row is read. Postgres and SQLite are tested."""
    catalogue: Text | None = None
    """A file: YAML or JSON that maps tables to columns, dbt's `catalog.json`, or
    `information_schema.columns` as CSV or JSON."""
    schemas: tuple[Text, ...] = ()
    """Only these schemas."""

    def __post_init__(self) -> None:
        if bool(self.url_env) == bool(self.catalogue):
            raise ValueError("give either url_env or catalogue")
        if self.url_env and not re.fullmatch(r"[A-Za-z_]\w*", self.url_env):
            raise ValueError("url_env must name an environment variable, not hold the URL")

    def read(self, options: RunOptions, timeout_seconds: float) -> Schema:
        wanted = {name.casefold() for name in self.schemas}
        where = f" in {', '.join(self.schemas)}" if wanted else ""
        if self.url_env:
            reading = partial(read_database, self.url_env, wanted, options.project.directory)
            if not (tables := within(timeout_seconds, reading)):
                raise TargetError(f"the database shows no tables{where}")
            return Schema(tables)
        path = options.path.parent / str(self.catalogue)
        tables = [
            table
            for table in read_catalogue(path)
            if not wanted or len(table.path) == 1 or table.path[-2].casefold() in wanted
        ]
        if not tables:
            raise UsageError(f"{path} lists no tables{where}.")
        return Schema(tables)


class GlossarySuite(Suite, frozen=True, kw_only=True):
    """A suite that checks that the tables and fields named in a glossary still exist."""

    glossary: tuple[Term, ...] | Text = ()
    """A list of terms, or a YAML, JSON or CSV file of them, or `[]` for none. Each has `term`, and
    `table`, `field` or `column`, or their plurals. Names ignore case. A field with no table in its
    name must be in one of the term's tables, or in any table if the term names none."""
    golden_queries: tuple[Text, ...] = ()
    """Ranking suites or files of queries whose expected documents are tables or `table.field`
    names. Those names are checked too."""
    schema: SchemaSource
    """The database to check against."""
    timeout_seconds: Annotated[float, Meta(gt=0, le=86_400)] = 300
    """The time limit for reading the database. One that cannot be read is a single error."""

    def run(self, options: RunOptions) -> list[Run]:
        folder, glossary = options.path.parent, self.glossary
        every_term = read_terms(folder / glossary) if isinstance(glossary, str) else glossary
        if isinstance(glossary, str) and not every_term:
            raise UsageError(f"{folder / glossary} holds no terms.")
        every_query = [query for name in self.golden_queries for query in _queries(folder / name)]
        terms = [term for term in every_term if options.selects(self.tags, term.tags)]
        queries = [query for query in every_query if options.selects(self.tags, query.tags)]
        if not terms and not queries:
            return [Run([])]
        try:
            schema = self.schema.read(options, options.timeout_seconds or self.timeout_seconds)
        except TargetError as error:
            return [Run([target_error(SCHEMA, error)])]
        linted = [(term.term, lint_term(term, schema)) for term in terms]
        linted += [(f"query: {query.case_id}", lint_query(query, schema)) for query in queries]
        cases, seen = [], Counter[str]()
        for name, checks in linted:
            seen[name] += 1  # a word may have two meanings
            cases.append(CaseResult(name if seen[name] == 1 else f"{name} ({seen[name]})", checks))
        idle = sum(case.status == "skipped" for case in cases)
        notes = [f"Terms that point at no table or field are not checked: {idle:,}."]
        return [Run(cases, notes=notes if idle else [])]


def _queries(path: Path) -> list[GoldenQuery]:
    is_suite = path.suffix.lower() in (".yaml", ".yml") and "target" in keys_of(read_document(path))
    try:
        source = read_yaml(path, RankingSuite).queries if is_suite else path.name
        return load_queries(source, path.parent)[0]
    except ValueError as error:
        raise UsageError(f"{path}: {error}") from None
