"""Each check passes on a sound table, and counts the rows that break it."""

from datetime import date

from quality_pipeline.reports import table_checks
from quality_pipeline.reports.table_checks import ACCOUNTED_FOR, UNIQUE_KEYS, audit, checks_of
from quality_pipeline.warehouse.catalogue import CONTEXT_QUALITY, RAW_EVENTS, TABLES
from quality_pipeline_tests.workbench import INVENTED, turns

DAY = date(2026, 3, 2)


def test_repeated_and_lost_rows_are_found_in_every_table(bench, monkeypatch):
    bench.run(turns("a", 30, INVENTED))
    project = bench.project
    project.open(CONTEXT_QUALITY).commit(CONTEXT_QUALITY.frame({"day": [DAY]}))
    # The commits below would put the day behind, which excuses a missing turn.
    monkeypatch.setattr(table_checks, "days_behind_in", lambda *_: [])
    for table in reversed(TABLES):

        def broken_by(rows, table=table):
            stored = project.open(table)
            stored.replace_days(rows, {DAY: stored.marks[DAY]})
            found = audit(project, table, None if table is RAW_EVENTS else [DAY])
            return {name for name, count in found.violations.items() if count}

        sound = project.open(table).scan().collect()
        assert UNIQUE_KEYS in broken_by(sound.vstack(sound)), table.name
        assert broken_by(sound.clear()) == checks_of(table).keys() & {ACCOUNTED_FOR}, table.name
        assert broken_by(sound) == set(), table.name
