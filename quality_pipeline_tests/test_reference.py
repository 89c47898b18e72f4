from datetime import date

import pytest

from quality_pipeline.config import Section, Share
from scripts.reference import settings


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
