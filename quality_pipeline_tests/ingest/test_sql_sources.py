import json
from collections import Counter
from contextlib import contextmanager

import pytest
import sqlalchemy as sa
import zstandard

from quality_pipeline.ingest.databases import read_sources, sources_have_news
from quality_pipeline.ingest.stage import ingest
from quality_pipeline.progress import Progress
from quality_pipeline_tests.extract.records import completion, user
from quality_pipeline_tests.postgres import PASSWORD, postgres_cluster
from quality_pipeline_tests.support import free_port
from quality_pipeline_tests.workbench import turn

on_postgres = pytest.mark.parametrize("database", ["postgres"], indirect=True)


class Database:
    def __init__(self, bench, url):
        self.bench, self.url = bench, url
        self.engine = sa.create_engine(url.replace("postgresql:", "postgresql+psycopg2:"))
        self.execute('drop table if exists "Chat log"')
        self.execute('create table "Chat log" (id text, "At" timestamp, n bigint, reply text)')
        self.configure()

    def configure(self, rows='table = "Chat log"', cursor="At", columns='answer = "reply"'):
        self.bench.configure(
            f'[[sources]]\nname = "chat"\nurl_env = "CHAT_URL"\ncursor = "{cursor}"\n{rows}\n'
            f"page_rows = 3\ncolumns = {{ {columns} }}\n"
        )

    def execute(self, statement, **values):
        with self.engine.begin() as connection:
            connection.execute(sa.text(statement), values)

    @contextmanager
    def adding(self, row_id, at="10:00:00", n=None, reply="Yes.", day="2026-03-02"):
        values = {"id": row_id, "at": at and f"{day} {at}", "n": n, "reply": reply}
        with self.engine.begin() as connection:
            connection.execute(sa.text('insert into "Chat log" values (:id,:at,:n,:reply)'), values)
            yield

    def add(self, *values, **named):
        with self.adding(*values, **named):
            pass

    def read(self):
        progress = Progress()
        ingest(self.bench.project, (), progress)
        return progress

    def counts(self):
        counts = +self.read().counts
        return {key: counts[key] for key in ("added", "duplicates", "rejected") if key in counts}

    @property
    def has_news(self):
        return sources_have_news(self.bench.project)


@pytest.fixture(scope="module")
def cluster():
    with postgres_cluster() as url:
        yield url


@pytest.fixture(params=["postgres", "sqlite"])
def database(request, bench, monkeypatch):
    is_postgres = request.param == "postgres"
    url = (
        request.getfixturevalue("cluster") if is_postgres else f"sqlite:///{bench.directory}/a b.db"
    )
    monkeypatch.setenv("CHAT_URL", url)
    database = Database(bench, url)
    yield database
    database.engine.dispose()


@pytest.mark.parametrize("cursor", ["At", "n"])
def test_each_row_is_read_once_through_ties_and_nulls(database, cursor):
    database.configure(cursor=cursor)
    assert not database.has_news
    places = [("08:00:00", 1)] * 7 + [("09:00:00", 1000)] + [("10:00:00", 2000)] * 5
    for number, (at, n) in enumerate([*places, *[(None, None)] * 4]):
        database.add(f"r{number}", at, n)
    assert database.has_news
    assert database.counts() == {"added": 17}
    assert not database.has_news
    assert database.counts() == {}

    for number, (at, n) in enumerate([("10:00:00", 2000), ("09:55:00", 1700), (None, None)]):
        database.add(f"late{number}", at, n)
        assert database.has_news
        assert database.counts() == {"added": 1}
        assert not database.has_news


@on_postgres
def test_a_row_committed_after_a_later_one_is_found(database):
    with database.adding("slow", "09:59:00"):
        database.add("quick", "10:00:00")
        assert database.counts() == {"added": 1}
    assert database.has_news
    assert database.counts() == {"added": 1}


def test_a_row_from_the_future_hides_no_others(database):
    database.add("first")
    database.add("wrong clock", day="2999-01-01")
    assert database.counts() == {"added": 1, "rejected": 1}
    now = "insert into \"Chat log\" values ('now', {}, 1, 'Yes.')"
    is_sqlite = database.url.startswith("sqlite")
    database.execute(now.format("datetime('now')" if is_sqlite else "now() at time zone 'UTC'"))
    assert database.counts()["added"] == 1


def test_a_read_that_is_cut_off_goes_on_from_its_last_batch(database, monkeypatch):
    monkeypatch.setattr("quality_pipeline.ingest.batches.BATCH_ROWS", 4)
    for hour in range(10, 22):
        database.add(f"r{hour}", f"{hour}:00:00")

    def two_batches(project, progress):
        batches = read_sources(project, progress)
        yield from (next(batches), next(batches))
        batches.close()

    with monkeypatch.context() as patch:
        patch.setattr("quality_pipeline.ingest.stage.read_sources", two_batches)
        assert database.counts() == {"added": 8}
    assert database.has_news
    assert database.counts() == {"added": 4, "duplicates": 3}


def test_a_changed_mapping_starts_again_and_clears_rejections(database):
    database.add("a", "01:00:00")
    database.add("b")
    database.configure(columns="")
    assert "no usable row" in database.read().input.unusable[0]
    assert database.bench.value("select count(*) from rejected_records") == 2
    database.configure("""query = '''select * from "Chat log" where id not like ':x%' -- all'''""")
    assert database.counts() == {"added": 2}
    assert database.bench.value("select count(*) from rejected_records") == 0


def test_a_table_whose_numbers_start_again_is_read_again(database):
    database.configure(cursor="n")
    database.add("old", n=5000)
    database.read()
    database.execute('delete from "Chat log"')
    for number in (1, 2000):
        database.add(f"new{number}", n=number)
    assert database.counts() == {"added": 2}


@on_postgres
def test_postgres_types_and_compressed_bodies(database):
    database.execute(
        "create schema logs; create table logs.calls (uid uuid, at timestamptz, sent bytea, "
        "got bytea, price numeric, took interval, labels text[], extra jsonb)"
    )
    request = json.dumps({"messages": [user("When?")]}).encode()
    for number, pack in enumerate((zstandard.compress, bytes)):
        database.execute(
            "insert into logs.calls values (:uid, '2026-03-02 23:30+00', :sent, :got, 0.25, "
            """'1.5 seconds', '{a,b}', '{"plan": "pro"}')""",
            uid=f"{number:032}",
            sent=pack(request),
            got=pack(json.dumps(completion()).encode()),
        )
    columns = 'id="uid", request="sent", response="got", cost_usd="price", latency_ms="took"'
    database.configure('table = "logs.calls"', "at", f'{columns}, tags="labels"')
    database.bench.run()
    rows = database.bench.values(
        "select question, answer, cost_usd, latency_ms, tags, cast(day as text), "
        "metadata->>'$.extra.plan' from extracted_turns"
    )
    assert rows == [("When?", "It ships today.", 0.25, 1500, ["a", "b"], "2026-03-02", "pro")] * 2
    assert not database.has_news


@on_postgres
def test_a_query_cannot_write(database):
    database.add("a")
    database.execute("create sequence counter")
    database.configure("""query = '''select *, nextval('counter') from "Chat log";'''""")
    assert "read-only transaction" in database.read().input.unusable[0]


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"rows": 'table = "absent"'}, "absent"),
        ({"cursor": "at"}, "no column 'at'; the columns are id, At"),
        ({"columns": 'answer = "text"'}, "no column 'text'"),
        ({"cursor": "reply"}, "must hold numbers, or times"),
    ],
)
def test_settings_that_do_not_fit_are_named(database, settings, words):
    database.add("a")
    database.configure(**settings)
    assert words in database.read().input.unusable[0]
    assert not database.has_news


@on_postgres
def test_a_failing_source_stops_no_file_and_shows_no_password(database, monkeypatch):
    down = f"postgres://u:{PASSWORD}@127.0.0.1:{free_port()}/d"
    wrong = database.url.replace(PASSWORD, f"{PASSWORD}2")
    malformed = database.url.replace(PASSWORD, f"x@{PASSWORD}")
    told = Counter()
    for number, url in enumerate([down, wrong, "sqlite:///absent.db", malformed, PASSWORD, ""]):
        monkeypatch.setenv("CHAT_URL", url)
        database.bench.drop([turn(f"t{number}")])
        progress = database.read()
        assert progress.counts["added"] == 1
        assert PASSWORD not in str(progress.input.unusable + progress.input.unreachable)
        told.update(
            unusable=len(progress.input.unusable), unreachable=len(progress.input.unreachable)
        )
    assert told == {"unreachable": 3, "unusable": 3}
    assert progress.input.unusable == ["sql:chat: the environment variable CHAT_URL is not set"]
    assert not (database.bench.directory / "absent.db").exists()
