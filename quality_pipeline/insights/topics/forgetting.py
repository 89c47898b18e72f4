"""Takes the traces of erased and expired questions out of the topics."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from datetime import date

import polars as pl

from quality_pipeline.errors import QualityError
from quality_pipeline.insights.topics.models import drop_centres
from quality_pipeline.insights.topics.names import name_topics
from quality_pipeline.insights.topics.records import reply_key, unread_topics
from quality_pipeline.warehouse.catalogue import TURN_TOPICS
from quality_pipeline.warehouse.changing import erase_rows, keyed, seal
from quality_pipeline.warehouse.project import Project
from quality_pipeline.warehouse.state_tables import JUDGE_REPLIES, TOPICS

_WAIT_SECONDS = 3600  # a first run with embeddings takes minutes for each group of days


@contextmanager
def one_grouper(project: Project) -> Iterator[None]:
    """Two at once would each make a topic of the same new subject."""
    with project.exclusive("topics", _WAIT_SECONDS) as is_ours:
        if not is_ours:
            raise QualityError("another process has been grouping turns for too long. Run again.")
        yield


def forget(project: Project, rows: pl.DataFrame) -> None:
    """Drops the centres and automatic names that these rows' questions may have shaped."""
    drop_centres(project)
    ids = {*rows["topic_id"].drop_nulls()}
    with project.state.transaction() as connection:
        theirs = TOPICS.update().where(TOPICS.c.topic_id.in_(ids))
        connection.execute(theirs.values(words=None, words_name=None, llm_name=None))
        keys = [*map(reply_key, ids)]
        connection.execute(JUDGE_REPLIES.delete().where(JUDGE_REPLIES.c.turn_key.in_(keys)))


def erase_from_topics(project: Project, turn_keys: set[str]) -> None:
    """Once `extracted_turns` no longer has their text. A turn that remains is placed again."""
    with one_grouper(project):
        forget(project, keyed(project.open(TURN_TOPICS), turn_keys).select("topic_id").collect())
        erase_rows(project, TURN_TOPICS, turn_keys)
        if unread := unread_topics(project):
            name_topics(project, unread, None)


def expire_from_topics(project: Project, days: Collection[date]) -> None:
    """The turns keep their topics, and the topics their names, which several people shared."""
    with one_grouper(project):
        drop_centres(project)
        seal(
            project, TURN_TOPICS, days, lambda stored: stored.scan(days).drop("embedding").collect()
        )
