"""A release that reads stored records differently corrects their turns, and pays for nothing."""

import re

import pytest

from quality_pipeline.extract import stage
from quality_pipeline.extract.turns import Extractor
from quality_pipeline.pipeline import days_behind
from quality_pipeline.records import Context, Message
from quality_pipeline_tests.web.pages.site import Site
from quality_pipeline_tests.workbench import GROUNDED, INVENTED, chat_event, turn

SCORES = """
    select turn_id, judge_status, reason, faithfulness, claims, judged_at, judge_version
    from judged_scores where judge_status != 'skipped' order by turn_id
"""
KEPT = "select turn_id from judged_scores where of_earlier_reading order by 1"
DAY = ("--from", "2026-03-02", "--to", "2026-03-02")

pytestmark = pytest.mark.slow


@pytest.fixture
def release(monkeypatch):
    """Installs a release whose reader gives each turn these values."""
    extract_all = Extractor.extract_all

    def install(**values):
        def read_differently(*given, **options):
            found = extract_all(*given, **options)
            for read in found:
                for name, value in values.items():
                    setattr(read, name, value)
            return found

        monkeypatch.setattr(Extractor, "extract_all", read_differently)
        monkeypatch.setattr(stage, "EXTRACTION_REVISION", stage.EXTRACTION_REVISION + 1)

    return install


def test_an_archived_project_keeps_its_scores_through_two_releases(
    bench, server, recorded, release
):
    scores, replies = bench.rows(SCORES), bench.rows("from judge_replies")
    means = "select day, graded, faithfulness_mean from daily_aggregates where graded order by all"
    before = bench.rows(means)
    release(history=[Message("user", "Hello")], contexts=[Context("One."), Context("Two.")])
    assert bench.quality("run", "--dry-run", "--format", "jsonl").rows[0]["calls"] == 0
    bench.run()
    release(question="Is it corrected?")
    bench.run()

    assert bench.values("select distinct question from extracted_turns") == [("Is it corrected?",)]
    assert (server.seen, days_behind(bench.project)) == ([], [])
    assert (bench.rows(SCORES), bench.rows("from judge_replies")) == (scores, replies)
    assert (bench.rows(means), len(bench.rows(KEPT))) == (before, len(scores))
    assert bench.value("select count(useful_contexts) from judged_scores") == 0
    assert bench.quality("explain", "bad1").status == 0


def test_a_kept_score_is_shown_as_one_and_marks_only_its_own_words(bench, server, release):
    def shown():
        printed = bench.quality("explain", "a")
        assert printed.status == 0
        page = Site(bench.directory).get("/turns/a")
        marks = re.findall(r"<mark[^>]*>([^<]*)", page.html)
        return marks, page.text, " ".join(printed.out.split())

    bench.run([turn("a", f"{INVENTED} {GROUNDED}")])
    marks, *texts = shown()
    assert marks == [INVENTED, GROUNDED]
    assert all("useful" in text and "earlier reading" not in text for text in texts)

    release(answer=f"{GROUNDED} It shuts at six.", contexts=[Context("One."), Context("Two.")])
    bench.run()
    marks, *texts = shown()
    assert marks == [GROUNDED]
    for text in texts:
        assert ("earlier reading" in text, "useful" in text) == (True, False)
        assert f"quality rejudge {' '.join(DAY)}" in text


def test_a_revision_is_judged_again_unless_its_text_is_the_same(bench, server, release):
    bench.run([turn("early"), turn("late"), turn("rated"), turn("untouched")])
    release(question="Is it corrected?")
    bench.run([turn("early", INVENTED)])
    bench.run([turn("late", "It opens at noon."), turn("rated", rating="up")])
    assert (len(server.seen), bench.values(KEPT)) == (3, [("rated",), ("untouched",)])


@pytest.mark.parametrize("runs_first", [True, False])
def test_rejudge_pays_for_the_present_reading_and_for_no_later_one(
    bench, server, release, runs_first
):
    bench.run([turn("a")])
    release(answer=INVENTED)
    if runs_first:
        bench.run()
    assert bench.quality("rejudge", "--errors").status == 0
    assert bench.quality("rejudge", *DAY, "--dry-run", "--format", "jsonl").rows[0]["calls"] == 1
    assert bench.quality("rejudge", *DAY).status == 0
    assert bench.values("select claim from claim_verdicts") == [(INVENTED,)]
    assert (len(server.seen), bench.values(KEPT)) == (2, [])
    assert "hold no errors" in bench.quality("rejudge", *DAY).err

    release(answer="It opens at noon.")
    bench.run()
    assert (len(server.seen), bench.values(KEPT)) == (2, [("a",)])


def test_the_built_in_judge_replaces_its_own_scores_and_no_paid_one(bench, server, release):
    bench.run([turn("paid")])
    bench.configure("")
    bench.run([turn("free")])
    release(answer=INVENTED)
    bench.run()
    assert bench.values("select turn_id, claim from claim_verdicts order by 1") == [
        ("free", INVENTED),
        ("paid", GROUNDED),
    ]
    assert bench.values(KEPT) == [("paid",)]


def test_a_turn_that_is_no_answer_after_all_is_skipped(bench, server, release):
    bench.run([turn("a")])
    release(is_synthesis=False, answer=None)
    bench.run()
    assert bench.values("select reason, of_earlier_reading from judged_scores") == [
        ("planning_call", False)
    ]
    release()
    bench.run()
    assert bench.values("select judge_status, useful_contexts from judged_scores") == [
        ("ok", [True])
    ]
    assert len(server.seen) == 1


def test_changed_markers_are_a_request_to_judge_again(bench, server):
    prompt = f"<context>{GROUNDED}</context> <kb>{INVENTED}</kb>"
    bench.run([chat_event("a", prompt, "When?", GROUNDED)])
    bench.configure(server.settings('[markers]\ncontext_start = "<kb>"\ncontext_end = "</kb>"'))
    bench.run()
    assert (len(server.seen), bench.values(KEPT)) == (2, [])


def test_a_reply_that_was_in_flight_is_not_given_to_other_text(bench, server, release):
    bench.configure(server.settings("batch = true"))
    bench.run([turn("a")])
    release(answer=INVENTED)
    for _ in range(2):
        server.finish_batch([*server.batches][-1])
        bench.run()
    assert bench.values("select claim from claim_verdicts") == [(INVENTED,)]
