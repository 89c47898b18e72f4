from datetime import date

import pytest

from quality_pipeline.config import Section, Share
from scripts.reference import settings, tables


class Inner(Section, frozen=True):
    since: date = date(2026, 1, 2)
    """The first day."""


class Described(Section, frozen=True):
    share: Share | None = None
    """A share."""
    parts: tuple[Inner, ...] = ()
    """Some parts."""


class Undescribed(Inner, frozen=True):
    size: int = 1


def test_each_key_has_its_type_default_and_description():
    page = settings.page(Described)
    assert "| `share` | number, ≥ 0, ≤ 1 | none | A share. |" in page
    assert "## `[[parts]]`\n\nSome parts." in page
    assert "| `since` | date | `2026-01-02` | The first day. |" in page


def test_a_key_with_no_description_fails_the_check():
    with pytest.raises(SystemExit, match=r"Undescribed\.size has no description"):
        settings.page(Undescribed)


def test_a_table_of_keys_leaves_out_those_that_are_listed_elsewhere():
    assert settings.key_table(Described, ["parts"]).splitlines()[2:] == [
        "| `share` | none | A share. |"
    ]


def test_a_smaller_view_has_its_comment_and_the_columns_that_a_query_gets():
    row = "| One row for each file that has been read. | `path`, `records`, `problem`, `read_at` |"
    assert f"| `source_files` {row}" in tables.smaller_views()
