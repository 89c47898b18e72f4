"""The commands, on a shop with a missing document, a harmful one and a useless one."""

import csv
import io
from itertools import product

import pytest
from typer.testing import CliRunner

from quality_pipeline.cli.main import app
from quality_pipeline.reports.advice import UNGRADED
from quality_pipeline.reports.browsing import Filters, extent
from quality_pipeline.reports.fixes import what_to_fix
from quality_pipeline.reports.sources import source_detail
from quality_pipeline.reports.topics import topic_coverage
from quality_pipeline.reports.turn_list import list_turns
from quality_pipeline_tests.support import copy_project
from quality_pipeline_tests.web.pages.site import Site
from quality_pipeline_tests.workbench import INVENTED, Workbench, turn, turns

pytestmark = pytest.mark.slow

REFUSAL = "I'm sorry, I don't have any information about that."
HARMFUL = "[red]old \x1b[2J'notes'.md"
SUBJECTS = ("parcel delivery", "password reset", "opening hours", "invoice address", "shoe sizes")
ASKING = ("Tell me about {}", "What about the {}?", "I need help with {}", "Explain your {}")


def traffic():
    for day, (way, asking) in product(range(1, 13), enumerate(ASKING)):
        when = {"day": f"2026-03-{day:02}", "surface": "web" if way % 2 else "phone"}
        for place, subject in enumerate(SUBJECTS):
            answer = f"Our {subject} rules are on the account page."
            contexts = [
                {"source": f"{subject}.md", "text": answer},
                {"source": "cookies.md", "text": "This site stores cookies."},
            ]
            if day > 6 and way == place % 4:
                contexts.append({"source": HARMFUL, "text": f"Notes on {subject} from last year."})
                answer = INVENTED
            fields = when | {"question": asking.format(subject), "contexts": contexts}
            yield turn(f"{place}-{day}-{way}", answer, **fields)
        question = asking.format("gift vouchers") + " \x1b[31m[bold]" * (way == 0)
        yield turn(f"gift-{day}-{way}", REFUSAL, question=question, contexts=[], **when)
    yield from turns("thanks", 14, "You're welcome!", question="Thank you!", contexts=[])


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    bench = Workbench(tmp_path_factory.mktemp("shop"), None, None)
    bench.run([*traffic()])
    return bench.directory


@pytest.fixture
def shop(built, bench):
    copy_project(built, bench.directory)
    return bench


def listed(bench, *arguments):
    printed = bench.quality(*arguments, "--format", "jsonl")
    assert printed.status == 0, printed.err
    return printed.rows


def test_the_report_opens_with_the_missing_document_and_the_harmful_one(shop):
    gap, source, *rest = listed(shop, "report")
    assert (gap["section"], gap["is_gap"], gap["cause"]) == ("what_to_fix", True, "retrieval")
    assert (gap["bad_turns"], gap["bad_people"], gap["trend"]) == (48, 48, "steady")
    assert len({row["question"] for row in gap["examples"]}) == 3
    assert (source["kind"], source["source"], source["bad_turns"]) == ("source", HARMFUL, 30)
    assert "what_to_fix" not in {row["section"] for row in rest}
    unanswered = [row["question"] for row in rest if row["section"] == "unanswered"]
    assert ["gift" in question for question in unanswered] == [True] * 4
    first = next(csv.DictReader(io.StringIO(shop.quality("report", "--format", "csv").out)))
    assert first["title"] == gap["title"]
    text = shop.quality("report").out
    assert text.index("What to fix") < text.index("No document answers") < text.index("Warnings")
    read = shop.values("select turn_id from body_access where purpose = 'what to fix'")
    assert {*read} == {(row["turn_id"],) for row in gap["examples"] + source["examples"]}


def test_each_lines_count_is_that_of_its_turns(shop):
    days = extent(shop.project, Filters()).days
    gap, source = what_to_fix(shop.project, Filters(), days, "test")
    for line, filters in ((gap, Filters(topic=gap["topic_id"])), (source, Filters(source=HARMFUL))):
        _, bad = list_turns(shop.project, filters._replace(cause="any"), days, None)
        assert bad == line["bad_turns"] == sum(row["bad_turns"] for row in line["days"])


def test_topics_are_listed_most_harm_first_and_filtered(shop):
    topics = listed(shop, "topics")
    assert [topic["is_gap"] for topic in topics] == [True] + [False] * (len(topics) - 1)
    assert not any(topic["is_new"] for topic in topics)
    counts = shop.values("select topic_id, count(*) from turn_topics group by all")
    assert {topic["topic_id"]: topic["turns"] for topic in topics} == dict(counts)
    assert listed(shop, "topics", "--surface", "web", "--from", "2026-03-07")[0]["turns"] == 12
    assert "No topics match" in shop.quality("topics", "--app", "other").err
    coverage = topic_coverage(shop.project, Filters(), extent(shop.project, Filters()).days)
    assert coverage == {"turns": 302, "placed": 288, "small_talk": 14, "unplaced": 0, "pending": 0}


def test_a_gap_lists_the_questions_to_answer(shop):
    gap = listed(shop, "topics")[0]
    (shown,) = shop.quality("topics", "--format", "jsonl", "show", gap["topic_id"]).rows
    assert shown.items() >= gap.items()
    assert [row["turns"] for row in shown["unanswered"]] == [12] * 4
    assert shown["next_step"].startswith("Write a document")
    (later,) = listed(shop, "topics", "show", gap["topic_id"], "--from", "2027-01-01")
    assert (later["turns"], later["bad_rate"], later["examples"]) == (0, None, [])


def test_a_subject_that_begins_later_is_new(shop):
    asked = product(range(13, 16), enumerate(ASKING * 3))
    shop.run(
        turn(f"new-{day}-{n}", REFUSAL, f"2026-03-{day}", question=way.format("quantum yachts"))
        for day, (n, way) in asked
    )
    (new,) = [topic for topic in listed(shop, "topics") if topic["is_new"]]
    assert (new["turns"], new["since"][:10]) == (36, "2026-03-13")


def test_topics_are_renamed_merged_and_refitted(shop):
    gap, other, *_ = (topic["topic_id"] for topic in listed(shop, "topics"))
    assert shop.quality("topics", "rename", gap, "Gifts").status == 0
    assert shop.quality("topics", "merge", other, gap).status == 0
    assert shop.quality("topics", "refit").status == 0
    shop.run()
    (merged,) = listed(shop, "topics", "show", other)
    assert (merged["topic_id"], merged["name"], merged["turns"]) == (gap, "Gifts", 96)
    assert shop.quality("topics", "unmerge", other).status == 0
    assert listed(shop, "topics")[0]["turns"] == 48


def test_the_project_that_is_typed_outranks_the_environments(shop, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("QUALITY_PROJECT", str(tmp_path_factory.mktemp("other")))
    here = "--project", str(shop.directory)
    for words in (("show", "1", *here), (*here, "show", "1")):
        assert CliRunner().invoke(app, ["topics", *words]).exit_code == 0


def test_a_lines_command_keeps_the_reports_days(shop):
    assert "--from" not in shop.quality("report").out
    assert "--from 2026-03-07 --to 2026-03-12" in shop.quality("report", "--from", "2026-03-07").out


def test_a_list_made_with_no_judge_says_so(bench):
    (bench.directory / "quality.toml").write_text("[judge]\nenabled = false\n")
    bench.run([*turns("made-up", 12, INVENTED)])
    assert UNGRADED in bench.quality("report").out
    assert UNGRADED in Site(bench.directory).get("/").text


def test_sources_name_the_harmful_and_the_useless(shop):
    harmful, noise, *others = listed(shop, "sources")
    assert (harmful["source"], harmful["is_harmful"], harmful["bad_answers"]) == (HARMFUL, True, 30)
    assert (noise["source"], noise["is_noise"], noise["is_harmful"]) == ("cookies.md", True, False)
    assert (noise["retrieved"], noise["ranked"], noise["useful"]) == (240, 240, 0)
    assert noise["faithfulness"] == pytest.approx(210 / 240)
    assert [(row["is_noise"], row["is_harmful"]) for row in others] == [(False, False)] * 5
    (shown,) = listed(shop, "sources", HARMFUL)
    assert [topic["bad_turns"] for topic in shown["topics"]] == [6] * 5
    assert source_detail(shop.project, "other.md", Filters(), [], "test")["retrieved"] == 0


def test_logged_text_stays_text_in_the_terminal(shop):
    gap = listed(shop, "topics")[0]["topic_id"]
    shop.quality("topics", "rename", gap, "[bold]Gifts")
    for arguments, expected in (
        (["report"], "[red]old \\x1b[2J"),
        (["topics"], "[bold]Gifts"),
        (["topics", "show", gap], "\\x1b[31m[bold]"),
        (["sources"], "[red]old \\x1b[2J"),
        (["sources", HARMFUL], "[red]old \\x1b[2J"),
    ):
        printed = shop.quality(*arguments).out
        assert expected in printed
        assert "\x1b" not in printed


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["topics", "show", 10**30], "no topic has the id"),
        (["topics", "merge", 1, 1], "the same topic"),
        (["topics", "refit", "--app", "other"], "has no topics"),
        (["sources", "other.md"], "no turn of this period retrieved"),
    ],
)
def test_a_mistake_is_named(shop, arguments, message):
    printed = shop.quality(*arguments)
    assert printed.status == 2
    assert message in printed.err


def test_with_little_or_nothing_wrong_the_commands_say_so(bench):
    assert "No topics yet" in bench.quality("topics").err
    assert "No sources yet" in bench.quality("sources").err
    call = {"name": "opening_hours", "arguments": {}, "result": "Nine on weekdays."}
    bench.run([*turns("good", 5, app=None), turn("call", app=None, tool_calls=[call])])
    assert "Nothing stands out" in bench.quality("report").out
    assert "Nothing stands out" in bench.quality("report", "--format", "jsonl").err
    assert [(row["source"], row["app"]) for row in listed(bench, "sources")] == [("hours.md", None)]


def test_a_gap_outlasts_its_text_and_an_expired_period_is_not_called_sound(shop):
    shop.configure("[retention]\ntext_days = 1\n")
    assert shop.quality("upkeep").status == 0
    gap = listed(shop, "report")[0]
    assert gap["is_gap"]
    assert [row["question"] for row in gap["examples"]] == [None] * 3
    assert listed(shop, "topics", "show", gap["topic_id"])[0]["unanswered"] == []
    shop.configure("[retention]\ntext_days = 1\nscores_days = 1\n")
    assert shop.quality("upkeep").status == 0
    assert "Not known" in shop.quality("report").out
