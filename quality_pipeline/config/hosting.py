"""Where the data is kept and where the work runs."""

from typing import Annotated, Literal

from msgspec import Meta

from quality_pipeline.config.base import Section, Text


class StorageSettings(Section, frozen=True):
    warehouse: Text | None = None
    """Where the Delta tables are on S3, as `s3://bucket/prefix`."""
    database_url_env: Text | None = None
    """The environment variable that holds a Postgres URL. When it is set, the state database is
    kept in Postgres."""
    database_schema: Annotated[str, Meta(pattern=r"^[a-z_][a-z0-9_]{0,54}$")] = "quality"
    """The Postgres schema that has our tables."""

    def __post_init__(self) -> None:
        scheme, _, place = (self.warehouse or "s3://bucket").partition("://")
        if scheme != "s3" or not place.partition("/")[0]:
            raise ValueError("warehouse must look like s3://bucket/prefix")
        if "://" in (self.database_url_env or ""):
            raise ValueError("database_url_env names a variable that holds the URL, not the URL")


class WorkerSettings(Section, frozen=True):
    executor: Literal["in_process", "celery"] = "in_process"
    """In the run's own process, or on Celery workers, which need Postgres."""
    count: Annotated[int, Meta(gt=0, le=256)] = 2
    """The number of processes on this machine. With Celery, it is the number of shards that the
    workers share."""
    broker_url_env: Text = "QUALITY_BROKER_URL"
    """The environment variable that holds the URL of Celery's Redis."""

    @property
    def processes(self) -> int:
        """How many a step may use on its own machine. A Celery worker is one of them already."""
        return 1 if self.executor == "celery" else self.count
