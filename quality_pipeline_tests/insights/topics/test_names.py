import json

import pytest

from quality_pipeline.insights.topics import records
from quality_pipeline.monitor.watch import watch
from quality_pipeline.progress import Progress
from quality_pipeline_tests.insights.topics.traffic import asked, group, names, on, topic_of, usual
from quality_pipeline_tests.judge_server import completion, failure
from quality_pipeline_tests.workbench import turn

pytestmark = pytest.mark.slow


def with_words(turns, words, **fields):
    return [t | {"question": f"{t['question']} {words}"} | fields for t in turns]


def all_words(bench):
    return " ".join(
        f"{row.words} {row.words_name}" for row in bench.project.state.read(records.TOPICS.select())
    )


def test_one_persons_words_and_personal_values_name_nothing(bench):
    bench.configure('[redaction]\nnames = ["Okonkwo"]')
    theirs = with_words(asked("refund", "b") + asked("refund", "c"), "zanzibar", user_id="one")
    shared = with_words(asked("hours"), "for Okonkwo, mail quill@example.org or +44 20 7946 0958")
    placed = group(bench, asked("refund") + theirs + shared + asked("kayak", user_id="alone"))
    stored = all_words(bench)
    assert "refund" in stored
    assert "opening" in stored
    for private in ("zanzibar", "okonkwo", "quill", "example", "7946", "person", "kayak"):
        assert private not in stored
    kayak = topic_of(placed, "kayak")
    assert names(bench)[kayak] == f"Topic {kayak}"

    group(bench, asked("kayak", "b", **on(3)))
    assert "kayak" in names(bench)[kayak]


@pytest.fixture
def naming(bench, server):
    llm = server.settings().replace('provider = "openai"', "")
    bench.configure(f"{llm}\n[topics]\nllm_names = true")
    server.script = lambda seen: completion({"name": f"About\n{seen.data['draft']}"})
    return server


def test_the_llm_is_asked_once_and_sees_shared_words_alone(bench, naming):
    secret = with_words(asked("hours", "b")[:1], "zanzibar")
    placed = group(bench, usual(**on(20)) + [t | on(20) for t in secret] + asked("kayak", **on(2)))
    records.rename_topic(bench.project, topic_of(placed, "refund"), "Ours")
    for _ in range(2):
        watch(bench.project, Progress())
    assert len(naming.seen) == 2  # not for the one with a person's name, nor for the old one
    assert "zanzibar" not in json.dumps([seen.body for seen in naming.seen])
    assert names(bench)[topic_of(placed, "hours")] == "About opening hours"
    assert bench.value("select count(*) from topics where named_by = 'llm'") == 2
    bench.configure("")
    watch(bench.project, Progress())
    assert names(bench)[topic_of(placed, "hours")] == "opening hours"


@pytest.mark.parametrize("reply", [failure(401), completion({"name": "x" * 500})])
def test_its_words_name_a_topic_when_the_llm_does_not(bench, naming, reply):
    naming.script = lambda _: reply
    placed = group(bench, asked("hours"))
    watch(bench.project, Progress())
    assert naming.seen
    assert names(bench) == {topic_of(placed, "hours"): "opening hours"}


def test_the_retries_of_someone_unknown_name_nothing(bench):
    tries = [turn(f"t{n}", question="Is the herpes result back?") for n in range(4)]
    assert len(group(bench, tries)) == 4
    assert "herpes" not in all_words(bench)


@pytest.mark.parametrize("by_settings", [True, False])
def test_a_word_that_is_redacted_later_leaves_the_name(bench, by_settings):
    def trio(name):
        return [turn(f"t{n}", question=f"Is {name} available?", user_id=f"u{n}") for n in range(3)]

    group(bench, usual(**on(25)) + trio("Okonkwo"))
    assert "okonkwo available" in names(bench).values()
    if by_settings:
        bench.configure('[redaction]\nnames = ["Okonkwo"]')
    group(bench, None if by_settings else trio("anyone"))
    assert "okonkwo" not in all_words(bench)
    assert "opening hours" in names(bench).values()


@pytest.mark.parametrize(
    ("questions", "name"),
    [
        (["怎么重置密码", "请问如何重置密码", "我的账号怎么重置密码呢"], "重置密码"),
        (["Das Paket ist nicht angekommen"] * 3, "paket, angekommen"),
        (
            [f"What is the weather in {city}?" for city in ("Rome",) * 3 + tuple("abcdefghijklmn")],
            "weather",
        ),
    ],
)
def test_a_name_has_whole_and_telling_words(bench, questions, name):
    group(bench, [turn(f"t{n}", question=q, user_id=f"u{n}") for n, q in enumerate(questions)])
    assert name in names(bench).values()
