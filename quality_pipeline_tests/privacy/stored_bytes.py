"""Looks for text in everything that a project has stored, inside Parquet and zstd too."""

import io
import os
import subprocess
from contextlib import suppress

import pyarrow as pa
import pyarrow.parquet as pq
import sqlalchemy as sa
import zstandard

from quality_pipeline.warehouse.state_tables import METADATA
from quality_pipeline_tests.s3 import BUCKET, s3_client


def places_with(bench, *needles):
    """The users' own logs in incoming/ are left out."""
    return sorted(
        name
        for name, content in _stored(bench)
        if any(needle.encode() in _unpacked(content) for needle in needles)
    )


def _stored(bench):
    project = bench.project
    for folder in (project.state_directory, project.evals, project.incoming / "posted"):
        for path in folder.rglob("*"):
            if path.is_file():
                yield str(path.relative_to(project.directory)), _read(path)
    if project.settings.storage.warehouse:
        client, prefix = s3_client(os.environ), project.warehouse.rpartition("/")[2]
        for page in client.get_paginator("list_objects_v2").paginate(Bucket=BUCKET, Prefix=prefix):
            for key in (item["Key"] for item in page.get("Contents", ())):
                yield key, client.get_object(Bucket=BUCKET, Key=key)["Body"].read()
    if project.settings.storage.database_url_env:
        with project.state.autocommit() as connection:
            connection.exec_driver_sql("checkpoint")
            for name in METADATA.tables:
                file = sa.func.pg_read_binary_file(sa.func.pg_relation_filepath(name))
                yield f"postgres/{name}", bytes(connection.scalar(sa.select(file)))


def _read(path):
    """Closing a file that SQLite has open in this process would drop its locks."""
    if path.name.startswith("state.db"):
        return subprocess.run(["cat", path], capture_output=True, check=False).stdout
    return path.read_bytes()


def _unpacked(content):
    if content.startswith(b"PAR1"):
        with suppress(pa.ArrowInvalid):  # half written
            rows = pq.ParquetFile(io.BytesIO(content)).read().to_pylist()
            bodies = (zstandard.decompress(row["body"]) for row in rows if row.get("body"))
            return b"".join([content, str(rows).encode(), *bodies])
    return content
