from datetime import UTC, datetime

import pytest

from quality_pipeline.config import InputSettings
from quality_pipeline.errors import RecordError
from quality_pipeline.formats.times import parse_time

MOMENT = datetime(2026, 3, 14, 15, 9, 26, tzinfo=UTC)
SECONDS = int(MOMENT.timestamp())


@pytest.mark.parametrize(
    "spelling",
    [
        "2026-03-14T15:09:26Z",
        " 2026-03-14 15:09:26 ",
        "2026-03-14 15:09:26 UTC",
        "2026-03-14T17:09:26+02:00",
        "2026/03/14 15:09:26",
        "14.03.2026 15:09:26",
        "3/14/2026 3:09:26 PM",
        "Sat, 14 Mar 2026 15:09:26 GMT",
        "Sat Mar 14 2026 17:09:26 GMT+0200 (Eastern European Time)",
        "14/Mar/2026:15:09:26 +0000",
        *(SECONDS * 1000**power for power in range(4)),
        float(SECONDS),
        str(SECONDS * 1000),
    ],
)
def test_spellings_of_one_moment(spelling):
    assert parse_time(spelling, InputSettings()) == MOMENT


def test_a_time_without_a_zone_follows_the_setting():
    assert parse_time("2026-03-14 16:09:26", InputSettings(timezone="Europe/Paris")) == MOMENT


def test_an_ambiguous_date_names_the_setting_that_decides_it():
    with pytest.raises(RecordError, match="date_order"):
        parse_time("03/04/2026", InputSettings())
    assert parse_time("03/04/2026", InputSettings(date_order="day_first")).month == 4
    assert parse_time("03/04/2026", InputSettings(date_order="month_first")).month == 3


@pytest.mark.parametrize("spelling", ["soon", "15:09", "March 2026", "2026-03-14 15:09 CST", 1e300])
def test_what_names_no_moment_is_refused(spelling):
    with pytest.raises(RecordError):
        parse_time(spelling, InputSettings())
