"""Topics as slices, from the logs to incidents, notices, commands and pages."""

from datetime import UTC, datetime, time, timedelta

import pytest
from fastapi.testclient import TestClient
from msgspec.structs import replace

from quality_pipeline.insights.topics.records import find_topic, merge_topics, rename_topic
from quality_pipeline.monitor.incidents import (
    firing_of,
    list_incidents,
    resolve,
    silence,
    update_incidents,
)
from quality_pipeline.monitor.troubles import troubles_of
from quality_pipeline.monitor.watch import watch
from quality_pipeline.pipeline import days_behind
from quality_pipeline.progress import Progress
from quality_pipeline.web.app import create_app
from quality_pipeline_tests.monitor.test_shifts import START, dated, fired
from quality_pipeline_tests.support import copy_project
from quality_pipeline_tests.workbench import INVENTED, Workbench, turn

pytestmark = pytest.mark.slow

SUBJECTS = {
    "parcel": ("Where is my parcel delivery?", "A parcel delivery takes three days."),
    "refund": ("Can I get a refund for shoes?", "A refund for shoes takes one week."),
    "hours": ("When does the shop open?", "The shop opens at nine on weekdays."),
    "password": ("How do I reset my password?", "You reset your password under Account."),
    "voucher": ("Do gift vouchers expire?", "Gift vouchers expire after two years."),
    "warranty": ("Is a broken kettle under warranty?", "A kettle has a warranty of one year."),
}
NEW = {"drone": ("Which drones may fly indoors?", "Small drones may fly indoors.")}
SETTINGS = "[rules]\nmin_graded = 1000\n"  # which leaves the rules that have slices
NOW = datetime.combine(START + timedelta(1), time(11), UTC)
FAULT = {"answer": INVENTED}


def traffic(day, bad, *, subjects=SUBJECTS, flaw=FAULT, source=None):
    """25 turns on each subject, each with a document of its own. `bad` counts flaws by subject."""
    for name, (question, answer) in subjects.items():
        contexts = [{"source": (source or {}).get(name, f"{name}.md"), "text": answer}]
        for number in range(25):
            record = turn(f"{name}-{number}", answer, question=question, contexts=contexts)
            yield day, record | (flaw if number < bad.get(name, 0) else {})


def topic_of(bench, name):
    return bench.value(f"select distinct topic_id from turn_topics where turn_id like '{name}-%'")


def incidents_after(bench, records=()):
    bench.run([*dated(records)] or None)
    watch(bench.project, Progress(), NOW)
    return list_incidents(bench.project)


@pytest.fixture(scope="module")
def two_falls(tmp_path_factory):
    bench = Workbench(tmp_path_factory.mktemp("topics"), None, None)
    bench.configure(SETTINGS)
    usual = dict.fromkeys(SUBJECTS, 4)
    for day, bad in enumerate([usual, usual | {"parcel": 25, "refund": 24}]):
        bench.drop(dated(traffic(day, bad, source={"hours": "parcel.md"})))
    bench.run()
    return bench.directory


@pytest.fixture
def fallen(bench, two_falls):
    copy_project(two_falls, bench.directory)
    return bench


def test_each_fallen_topic_is_told_once_though_its_document_has_the_same_turns(fallen):
    names = {topic_of(fallen, name): name for name in ("parcel", "refund")}
    firings = fired(fallen.project)
    assert [f.scope for f in firings] == [{"app": "shop", "topic": str(n)} for n in sorted(names)]
    for firing in firings:
        assert [name.split("-")[0] for name in firing.turn_ids] == [names[firing.topic_id]] * 3
        assert (firing.cause, firing.diagnosis.baseline_turns) == ("generation", 25)


def test_the_present_name_is_shown_and_none_is_stored(fallen):
    fallen.configure(SETTINGS + '[[notifiers]]\ntype = "slack"\nurl_env = "URL_THAT_IS_NOT_SET"')
    topic, name = topic_of(fallen, "parcel"), "<b>Late</b> [red]boxes"
    rename_topic(fallen.project, topic, "First name")
    incidents_after(fallen)
    rename_topic(fallen.project, topic, name)
    for command in (["warnings"], ["report"]):
        assert f"topic={topic} ({name})" in fallen.quality(*command).out
    for command in (["warnings"], ["warnings", "backtest"]):
        rows = fallen.quality(*command, "--format", "jsonl").rows
        assert (topic, name, "generation") in [
            (row["topic_id"], row["topic_name"], row["cause"]) for row in rows
        ]
    client = TestClient(create_app(fallen.directory), "http://127.0.0.1")
    card = client.get("/warnings").text.split('id="firings"')[0]
    assert f'<a href="/topics/{topic}"><bdi>&lt;b&gt;Late' in card
    assert f"topic={topic}&amp;" in card.split('href="/turns?', 1)[1]
    assert name in [row["topic_name"] for row in client.get("/api/warnings").json()["items"]]
    automatic = find_topic(fallen.project, topic_of(fallen, "refund")).name
    for view in ("warnings", "incidents", "outbox"):
        rows = fallen.rows(f"select * from {view}")
        assert len(rows) == 2
        assert not any(text in str(rows) for text in ("First name", "Late", automatic))


def test_an_incident_and_its_silence_follow_a_merge(fallen):
    parcel, hours = topic_of(fallen, "parcel"), topic_of(fallen, "hours")
    before = {row["topic_id"]: row["id"] for row in incidents_after(fallen)}
    silence(fallen.project, before[parcel], None, datetime.now(UTC) + timedelta(1), "ann")
    merge_topics(fallen.project, parcel, hours)
    after = {row["id"]: row for row in incidents_after(fallen)}
    assert after.keys() == {*before.values()}
    assert after[before[parcel]]["subject"] == f"shop topic={hours}"
    assert after[before[parcel]]["silenced_until"]
    assert days_behind(fallen.project) == []


def test_a_document_s_firing_goes_to_the_incident_of_its_own_topic(fallen):
    later, earlier = incidents_after(fallen)
    scope = {"app": "shop", "source": "some.md"}
    firing = replace(firing_of(later), scope=scope, main_topic=later["topic_id"])
    update_incidents(fallen.project, [firing], NOW, may_resolve=True)
    subjects = [row["subject"] for row in list_incidents(fallen.project)]
    assert subjects == ["shop source=some.md", earlier["subject"]]
    page = TestClient(create_app(fallen.directory), "http://127.0.0.1").get("/warnings").text
    assert f'Their topic is <a href="/topics/{later["topic_id"]}">' in page


def test_a_merge_joins_two_incidents_and_reopens_no_resolved_one(fallen):
    first, second = incidents_after(fallen)
    merge_topics(fallen.project, first["topic_id"], second["topic_id"])
    assert [len(trouble.incidents) for trouble in troubles_of(incidents_after(fallen))] == [2]
    for incident in (first, second):
        resolve(fallen.project, incident["id"], "ann")
    merge_topics(fallen.project, second["topic_id"], topic_of(fallen, "hours"))
    assert incidents_after(fallen) == []


def test_while_turns_wait_for_topics_other_warnings_go_on_and_a_topic_s_stay(fallen):
    topics = {row["id"] for row in incidents_after(fallen)}
    fallen.configure(SETTINGS + '[topics]\nprovider = "local"\nlocal_model = "./missing"')
    throttled = turn("t", app="bank", error_type="ThrottlingException")
    found = incidents_after(fallen, [*traffic(3, {}), (3, throttled)])
    assert {row["id"] for row in found if row["rule"] == "quality_drop"} == topics
    assert [row["cause"] for row in found if row["app"] == "bank"] == ["provider"]
    found = incidents_after(fallen, [(4, turn("u", app="bank"))])
    assert {row["id"] for row in found} == topics
    fallen.configure(SETTINGS)
    assert incidents_after(fallen) == []


def test_documents_behind_topics_and_new_topics(bench):
    shared = {"parcel": "faq.md", "refund": "faq.md"}
    steady = [*traffic(0, {}), *traffic(1, {})]
    outdated = traffic(1, {"old": 25}, subjects={"old": SUBJECTS["parcel"]})
    unanswered = {"answer": "I don't know.", "contexts": ["Granite forms when magma cools."]}
    cases = [
        [*traffic(0, {}, source=shared), *traffic(1, dict.fromkeys(shared, 20), source=shared)],
        [*steady, *outdated],
        [*steady, *traffic(1, {"drone": 5}, subjects=NEW)],  # which is just harder
        [*steady, *traffic(1, {"drone": 25}, subjects=NEW, flaw=unanswered)],
    ]
    bench.run([record for n, case in enumerate(cases) for record in dated(case, 12 * n)])
    both, one, new = fired(bench.project)
    assert (both.scope, both.topic_id) == ({"app": "shop", "source": "faq.md"}, None)
    assert (one.scope["source"], one.topic_id) == ("old.md", topic_of(bench, "parcel"))
    assert f"Most of them are in topic {one.topic_id}." in one.words("en")["detail"]
    assert (new.day, new.topic_id) == (START + timedelta(37), topic_of(bench, "drone"))
    assert (new.cause, new.diagnosis.baseline_turns) == ("retrieval", 150)
    assert "add a document" in new.words("en")["next_step"]
