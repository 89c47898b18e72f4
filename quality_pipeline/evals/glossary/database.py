"""Tables, views and their columns from a live database. No row is read."""

import warnings
from collections.abc import Collection
from pathlib import Path

import sqlalchemy as sa

from quality_pipeline.config import SqlSource
from quality_pipeline.errors import TargetError
from quality_pipeline.evals.glossary.schema import Table
from quality_pipeline.ingest.databases.connections import SourceDownError, SourceSetupError, connect

_SYSTEM_SCHEMAS = {"information_schema", "performance_schema", "mysql", "sys"}


def read_database(url_env: str, schemas: Collection[str], directory: Path) -> list[Table]:
    """`schemas` are in lower case; none stands for all but the database's own."""
    # Only url_env matters for connecting.
    source = SqlSource(name="glossary", url_env=url_env, cursor="-", table="-")
    try:
        with connect(source, directory) as connection, warnings.catch_warnings():
            warnings.simplefilter("ignore", sa.exc.SAWarning)  # of column types that it lacks
            inspector = sa.inspect(connection)
            known = {name.casefold() for name in inspector.get_schema_names()}
            wanted = schemas or known - _SYSTEM_SCHEMAS
            return [
                Table((schema, name), [column["name"] for column in columns])
                for schema in inspector.get_schema_names()
                if schema.casefold() in wanted
                for (_, name), columns in inspector.get_multi_columns(
                    schema, kind=sa.engine.ObjectKind.ANY
                ).items()
            ]
    except (SourceDownError, SourceSetupError) as error:
        raise TargetError(f"the schema cannot be read: {error}") from None
