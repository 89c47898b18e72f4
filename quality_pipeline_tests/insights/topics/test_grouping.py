import tomllib
from collections import Counter

import pytest

from quality_pipeline.errors import NotFoundError, UsageError
from quality_pipeline.insights.topics import fitting, placing, records
from quality_pipeline.pipeline import days_behind
from quality_pipeline.warehouse.catalogue import TURN_TOPICS
from quality_pipeline.warehouse.delta import StoredTable
from quality_pipeline.warehouse.state_tables import TOPIC_MODELS
from quality_pipeline_tests.insights.topics.traffic import asked, group, names, on, topic_of, usual
from quality_pipeline_tests.support import REPOSITORY, load_script, shared
from quality_pipeline_tests.workbench import turn

HELP_CENTRE = "quality_pipeline/templates/demo/help_centre.toml"
pytestmark = pytest.mark.slow


def test_each_subject_of_each_app_is_a_topic_and_nothing_else_is(bench):
    bench.configure('[select]\nexclude = { tag = ["trial"] }')
    others = [turn(f"thanks{n}", question="Thank you!") for n in range(9)]
    others += [turn("stray", question="Who painted Guernica?"), turn("mute", question=None)]
    others += asked("kayak", tags=["trial"])
    others += [t | {"id": f"bank{n}", "app": None} for n, t in enumerate(asked("password"))]
    placed = group(bench, usual() + others)
    assert len(placed) == 48
    assert len({*placed.values()}) == 4
    assert placed["bank0"] != topic_of(placed, "password")
    assert names(bench)[topic_of(placed, "hours")] == "opening hours"
    assert bench.values("select app, count(*) from topics group by 1 order by 2") == [
        (None, 1),
        ("shop", 3),
    ]


def test_a_follow_up_has_the_topic_of_what_it_follows(bench):
    def chat(name, *questions, day=2):
        return [
            turn(
                f"{name}{n}", question=question, session_id=name, time=f"2026-03-0{day}T23:5{n}:00Z"
            )
            for n, question in enumerate(questions)
        ]

    history = [{"role": "user", "content": "Can I reset my password?"}]
    history.append({"role": "assistant", "content": "You can."})
    chats = chat(
        "s", "Your opening hours?", "Thanks!", "And on Sundays?", "How do I reset a password?"
    )
    chats += [turn("retold", question="And on Sundays?", history=history)]
    chats += chat("turned", "Your opening hours?", "And the password reset?")
    chats += chat("night", "Can I get a refund on this jacket?")
    placed = group(bench, usual() + chats)
    assert "s1" not in placed
    assert placed["s2"] == topic_of(placed, "hours")
    assert placed["s3"] == placed["turned1"] == placed["retold"] == topic_of(placed, "password")

    late = turn("late", question="And on Sundays?", session_id="night", time="2026-03-03T00:01:00Z")
    assert group(bench, [late])["late"] == topic_of(placed, "refund")


def test_new_turns_join_known_topics_and_a_new_subject_says_since_when(bench, monkeypatch):
    before = group(bench, usual())
    monkeypatch.setattr(fitting, "fit", lambda *_: pytest.fail("the history was grouped again"))
    after = group(bench, usual("b", **on(9)) + asked("kayak", **on(9))[:2])
    assert before.items() <= after.items()
    assert {*after.values()} == {*before.values()}
    assert len(after) == 72

    after = group(bench, asked("kayak", "b", **on(11)))
    kayak = topic_of(after, "kayak")
    assert kayak not in before.values()
    assert "kayak-a0" in after
    since = dict(bench.values("select topic_id, day(since) from topics"))
    assert since == dict.fromkeys(before.values(), 2) | {kayak: 9}
    assert "kayak" in names(bench)[kayak]


def test_an_app_that_starts_with_one_turn_gets_its_topics(bench):
    first, *rest = usual()
    assert group(bench, [first]) == {}
    placed = group(bench, rest)
    assert len(placed) == 36
    assert len({*placed.values()}) == 3


def test_ids_renames_and_merges_survive_a_refit(bench):
    before = group(bench, usual())
    hours, refund, password = (topic_of(before, s) for s in ("hours", "refund", "password"))
    records.rename_topic(bench.project, hours, "  When we are <open> ")
    records.merge_topics(bench.project, refund, password)
    assert records.ask_for_refit(bench.project) == 1
    after = group(bench, asked("kayak", **on(3)))
    assert bench.project.open(TURN_TOPICS).scan().select("fit").unique().collect().item() == 2
    assert [topic_of(after, s) for s in ("hours", "refund", "password")] == [
        hours,
        password,
        password,
    ]
    assert names(bench).keys() == {hours, password, topic_of(after, "kayak")}
    assert names(bench)[hours] == "When we are <open>"
    assert records.find_topic(bench.project, refund).topic_id == password
    assert group(bench, force=True) == after

    records.unmerge_topic(bench.project, refund)
    assert topic_of(group(bench), "refund") == refund
    assert records.rename_topic(bench.project, hours, " ").name == "opening hours"


def test_merges_and_names_that_make_no_sense_are_refused(bench):
    placed = group(bench, usual() + asked("kayak", app="other"))
    hours, refund, password, kayak = (
        topic_of(placed, s) for s in ("hours", "refund", "password", "kayak")
    )
    project = bench.project
    records.merge_topics(project, hours, refund)
    records.merge_topics(project, refund, password)
    assert records.merged_into(project, password) == sorted([hours, refund])
    with pytest.raises(UsageError, match="same topic"):
        records.merge_topics(project, password, hours)
    with pytest.raises(UsageError, match="different apps"):
        records.merge_topics(project, kayak, hours)
    with pytest.raises(UsageError, match="printable"):
        records.rename_topic(project, kayak, "\x1b[31m")
    with pytest.raises(NotFoundError):
        records.rename_topic(project, 10**30, "x")


def test_a_revised_question_is_placed_again(bench):
    group(bench, usual())
    placed = group(bench, [turn("hours-a0", question="How do I reset my password?")])
    assert placed["hours-a0"] == topic_of(placed, "password")


@pytest.mark.parametrize("commits", [0, 1])
def test_a_run_that_is_killed_leaves_no_second_set_of_topics(bench, monkeypatch, commits):
    commit, made = StoredTable.commit, []

    def dying(stored, *given, **named):
        if stored.table is TURN_TOPICS:
            if len(made) == commits:
                raise KeyboardInterrupt
            made.append(stored)
        commit(stored, *given, **named)

    with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patched.setattr(StoredTable, "commit", dying)
        group(bench, usual())
    placed = group(bench)
    assert names(bench).keys() == {*placed.values()}
    assert names(bench)[topic_of(placed, "hours")] == "opening hours"


def test_past_the_limit_a_dormant_topic_makes_room(bench, monkeypatch):
    monkeypatch.setattr(fitting, "MOST_TOPICS", 3)
    group(bench, usual())
    assert "kayak-a0" not in group(bench, asked("kayak", **on(5)))
    monkeypatch.setattr(placing, "_DORMANT_DAYS", 5)
    assert "kayak-b0" in group(bench, asked("kayak", "b", **on(20)))


def test_a_model_that_is_missing_stops_nothing_else(bench):
    bench.configure('[topics]\nprovider = "local"\nlocal_model = "./absent"')
    (note,) = {*bench.run(usual()).notes}
    assert "[topics] local_model: there is no tokenizer.json" in note
    assert bench.value("select sum(graded) from daily_aggregates") == 36
    assert days_behind(bench.project)
    bench.configure("")
    bench.run()
    assert len(names(bench)) == 3
    assert not days_behind(bench.project)


@pytest.mark.parametrize(("provider", "least"), [("builtin", 0.55), ("local", 0.72)])
def test_real_questions_are_grouped_as_people_group_them(request, provider, least):
    if provider == "local":
        request.getfixturevalue("embedding_model")
    shared("data/questions")
    benchmark = load_script("benchmarks/topics.py")
    rows = benchmark.questions(seed=5)
    with benchmark.new_project(provider) as project:
        before = benchmark.group(project, rows[:3000], 0, 7)
        after = benchmark.group(project, rows[3000:4000], 7, 7)
    found = benchmark.agreement(rows[:3000], before)
    assert found["AMI"] >= least
    assert found["placed"] >= 0.9
    assert benchmark.kept(before, after) >= 0.9


def test_embeddings_join_other_words_for_a_subject_and_keep_the_ids(bench, embedding_model):
    before = group(bench, usual())
    reworded = turn("reworded", question="I forgot my login credentials")
    assert "reworded" not in group(bench, [reworded])
    bench.configure('[topics]\nprovider = "local"')
    after = group(bench)
    assert after["reworded"] in {topic for name, topic in after.items() if "password" in name}
    assert topic_of(before, "password") in after.values()
    assert all(topic_of(after, s) == topic_of(before, s) for s in ("hours", "refund"))


def test_wording_that_every_question_has_does_not_make_one_topic(bench):
    lead = "Customer of Fernhollow Outfitters writing through the website chat, ticket"
    wrapped = [
        t | {"question": f"{lead} {batch}{n}: {t['question']}"}
        for batch in "123456"
        for n, t in enumerate(usual(batch), 10_000)
    ]
    placed = group(bench, wrapped)
    subjects = {(name.partition("-")[0], topic) for name, topic in placed.items()}
    assert len(placed) == len(wrapped)
    assert len(subjects) == len({*placed.values()})


def test_the_same_wordings_again_found_no_topic_but_one_new_wording_does(bench):
    articles = tomllib.loads((REPOSITORY / HELP_CENTRE).read_text())["article"]
    wordings = [question for article in articles for question in article["questions"]]

    def week(day, questions):
        asks = enumerate(questions * 10)
        return [turn(f"{day}-{n}", question=question, **on(day)) for n, question in asks]

    before = group(bench, week(2, wordings))
    after = group(bench, week(9, [*wordings, "Can I sponsor a penguin?"]))
    added = Counter(topic for topic in after.values() if topic not in before.values())
    assert [*added.values()] == [10]


def test_apps_with_too_few_questions_cost_no_fit(bench):
    group(bench, [turn(f"t{n}", app=f"user-{n}") for n in range(50)])
    assert not bench.project.state.read(TOPIC_MODELS.select())
    assert group(bench, [turn("second", app="user-7", **on(3))]) == {}
    assert group(bench, [turn("third", app="user-7", **on(4))]).keys() == {"t7", "second", "third"}


def test_requests_that_share_one_word_stay_apart(bench):
    said = ("Where is my order {}?", "Cancel my order {}", "I want to return order {}")
    asks = [
        (f"{at}-{n}", words.format(70_000 + n)) for at, words in enumerate(said) for n in range(9)
    ]
    placed = group(bench, [turn(name, question=question) for name, question in asks])
    assert len({topic_of(placed, at) for at in range(3)}) == 3


def test_a_new_subject_is_found_in_whatever_order_its_days_come(bench):
    group(bench, usual())
    group(bench, asked("kayak", **on(20))[:3])
    placed = group(bench, asked("kayak", **on(18))[3:6])
    assert sum(name.startswith("kayak") for name in placed) == 6
