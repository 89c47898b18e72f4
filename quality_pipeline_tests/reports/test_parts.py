"""Periods, escaping, charts, limits and settings, with no warehouse."""

from datetime import UTC, date, datetime, timedelta
from itertools import pairwise
from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from quality_pipeline.config import load_settings
from quality_pipeline.config.weekly_report import Weekday, WeeklyReportSettings
from quality_pipeline.errors import UsageError
from quality_pipeline.reports.charts import chart, series
from quality_pipeline.reports.document import svg
from quality_pipeline.reports.document.blocks import Document, Item, Items, Link, Section, Text
from quality_pipeline.reports.document.message import as_message
from quality_pipeline.reports.document.period import Period, choose_period
from quality_pipeline.reports.weekly import latest_week
from quality_pipeline.text.escaping import markdown_text, one_line

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
SLACK = '[[notifiers]]\ntype = "slack"\nurl_env = "URL"\n'
PAGER = '[[notifiers]]\ntype = "pagerduty"\nrouting_key_env = "KEY"\n'


def march(day):
    return date(2026, 3, day)


@pytest.mark.parametrize(
    ("first", "last", "expected"),
    [(None, None, (14, 20)), (18, None, (18, 20)), (None, 10, (4, 10)), (25, None, (25, 25))],
)
def test_the_period_is_the_latest_week_with_data_unless_it_is_given(first, last, expected):
    stored = [march(2), march(20), date(2099, 1, 1)]
    period = choose_period(stored, first and march(first), last and march(last), march(28))
    assert period == tuple(map(march, expected))
    assert (period.before.length, period.before.last) == (
        period.length,
        period.first - timedelta(1),
    )


@pytest.mark.parametrize(
    ("zone", "now", "last"),
    [
        ("UTC", "2026-03-09T07:59", 1),
        ("UTC", "2026-03-09T08:00", 8),
        ("UTC", "2026-03-15T23:59", 8),
        ("Europe/Berlin", "2026-03-09T07:00", 8),
        ("America/Los_Angeles", "2026-03-09T14:59", 1),
        ("Asia/Tokyo", "2026-03-08T23:00", 7),  # Sunday is not over in UTC
    ],
)
def test_the_week_that_is_due(zone, now, last):
    week = latest_week(WeeklyReportSettings(time_zone=zone), datetime.fromisoformat(f"{now}Z"))
    assert week.period == Period.ending(march(last))


@given(
    st.sampled_from(["UTC", "Australia/Sydney", "Europe/London", "America/Adak", "Pacific/Apia"]),
    st.sampled_from(get_args(Weekday)),
    st.integers(0, 23),
)
def test_weeks_are_whole_and_leave_no_day_out(zone, day, hour):
    settings = WeeklyReportSettings(day=day, hour=hour, time_zone=zone)
    times = [datetime(2026, 9, 1, tzinfo=UTC) + timedelta(5 * n) for n in range(45)]
    weeks = [*dict.fromkeys(latest_week(settings, time) for time in times)]
    for earlier, later in pairwise(weeks):
        assert later.period.before == earlier.period
        assert later.key > earlier.key
        assert later.period.last < later.due_at.date()


@given(st.text("ab1 \n\\`*_[]()<>|&#!~$@:;-+=./", max_size=12))
def test_markdown_shows_any_text_as_it_is(text):
    tokens = PARSER.parse(markdown_text(text))
    inline = [child for token in tokens for child in token.children or ()]
    assert {token.type for token in tokens} <= {"paragraph_open", "inline", "paragraph_close"}
    assert {child.type for child in inline} <= {"text"}
    assert "".join(child.content for child in inline).replace("\u200b", "") == one_line(text)


def test_markdown_has_no_mention_address_or_macro():
    assert markdown_text("@al #7 www.e.test http://e {code}") == (
        "@\u200bal \\#\u200b7 www\\.e.test http\\://e \\{code\\}"
    )


def test_a_day_without_a_value_is_a_gap_in_the_line():
    rows = [{"day": march(n), "v": 0.5, "low": 0, "high": 1, "n": 5} for n in (1, 2, 4)]
    drawn = svg.drawing(
        chart("T", "score", [series("s", rows, "v", str, count="n")])
        | {"first": march(1), "last": march(4), "since": march(3)}
        | {"answers": {str(row["day"]): 10 for row in rows}}
    )
    (line,) = drawn["lines"]
    assert line["paths"] == ["92.0,75.0 172.0,75.0", "332.0,75.0"]
    assert line["whiskers"] == [f"332.0,{svg.BOTTOM}.0 332.0,{svg.TOP}.0"]
    assert drawn["before"] == (svg.RIGHT - svg.LEFT) / 2
    assert [height for _, height in drawn["coverage"]] == [svg.STRIP / 2] * 3


@pytest.mark.parametrize("apps", [1, 6, 9, 60])
def test_a_summary_keeps_to_slacks_fifty_blocks(apps):
    sections = [Section("S", [Items([Item("t" * 9000, lines=["a. b."])] * 5)], True)] * 4
    link = Link("Open", "https://quality.example.com/")
    document = Document("T", "name", "", Text("H"), [], sections, "", link, link)
    message = as_message([document] * apps, "T", "key", datetime.now(UTC))
    assert len(message.paragraphs) + len(message.all_links) <= 48
    assert max(map(len, message.paragraphs)) < 3000
    assert len(message.files) == apps
    assert ("no room for 14 more apps" in message.paragraphs[-1]) == (apps == 60)


@pytest.mark.parametrize(
    ("keys", "problem"),
    [
        ('notifiers = ["slak"]', "named 'slak'. The names are: slack."),
        ('notifiers = ["pagerduty"]', "no e-mail or Slack notifier is named 'pagerduty'"),
        ('day = "friday"', "needs notifiers"),
        ('day = "fri"', "weekly_report.day: must be one of 'friday'"),
        ("hour = 24", "weekly_report.hour"),
        ('time_zone = "Berlin"', "time_zone must be a name such as Europe/Berlin"),
        ('time_zone = "Europe"', "time_zone must be"),
        ('time_zone = ""', "time_zone must be"),
    ],
)
def test_a_mistake_in_the_schedule_is_named(bench, keys, problem):
    bench.configure(f"[weekly_report]\n{keys}\n{SLACK}{PAGER}")
    with pytest.raises(UsageError, match=problem):
        load_settings(bench.directory)


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        (["--quotes"], "go with --format html"),
        (["--output", "a.txt"], "--output goes with"),
        (["--output", "a.html", "--format", "csv"], "--output goes with"),
        (["--output", "a.pdf"], "print that from a browser"),
        (["--output", "nowhere/a.html"], "a folder that exists"),
        (["--send", "email"], "Add one under [[notifiers]]"),
        (["--send", "email", "--format", "html"], "--send takes no --format"),
    ],
)
def test_flags_that_do_not_fit_are_refused(bench, arguments, problem):
    status, out, err = bench.quality("report", *arguments)
    assert (status, out) == (2, "")
    assert problem in err
