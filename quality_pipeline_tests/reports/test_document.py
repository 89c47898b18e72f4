"""`quality report --format html` and `markdown`."""

import re

import pytest
from markdown_it import MarkdownIt

from quality_pipeline.ingest.stage import ingest
from quality_pipeline.privacy.upkeep import upkeep
from quality_pipeline.progress import Progress
from quality_pipeline.warehouse.project import current_user
from quality_pipeline_tests.evals.suites import case, write_bot, write_suite
from quality_pipeline_tests.insights.topics.traffic import asked
from quality_pipeline_tests.judge_server import completion
from quality_pipeline_tests.reports.fortnight import APP, READ, TODAY, ago, leaked
from quality_pipeline_tests.support import write_jsonl
from quality_pipeline_tests.web.pages.site import Site
from quality_pipeline_tests.workbench import GROUNDED, INVENTED, turn, turns

pytestmark = pytest.mark.slow


def report(bench, *arguments, form="markdown"):
    printed = bench.quality("report", "--format", form, *arguments)
    assert printed.status == 0, printed.err
    return printed.out


def test_it_opens_with_what_changed_and_what_to_fix_and_quotes_nothing(shop):
    text, page = report(shop), report(shop, form="html")
    titles = ["What changed", "What to fix", "The latest audit", "Trends", "Coverage", "Incidents"]
    titles += ["Eval runs", "Cost and speed"]
    assert re.findall(r"(?m)^## (.*)", text) == re.findall(r"<h2>(.*)</h2>", page) == titles
    assert "**Worse than the 7 days before in faithfulness" in text
    assert "343 answers, 287 of them graded" in text
    assert "| faithfulness | 1.000 | 0.707 |" in text
    assert re.search(r"No document answers topic \d+", text)
    assert "56 of 56 turns (100%) went wrong" in text
    assert "The bot cost \\$3.08, for the 308 of 343 turns" in text
    assert "still open" in text
    opening = text[: text.index("## What to fix")]
    assert "on topic" not in opening  # it has a caveat
    assert leaked(text + page) == []
    assert shop.values(READ) == []


def test_logged_text_stays_text_in_markdown(shop):
    text = report(shop, "--quotes", "--app", APP)
    tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(text)
    inline = [child for token in tokens for child in token.children or ()]
    assert {child.type for child in inline} <= {
        "text",
        "strong_open",
        "strong_close",
        "code_inline",
    }
    assert all(c.content.startswith("quality ") for c in inline if c.type == "code_inline")
    assert [token.tag for token in tokens].count("h1") == 2  # it opens and closes once
    assert "<script>alert(1)</script>|![i](//e.test/i)" in "".join(c.content for c in inline)
    assert not re.search(r"@here|www\.|#7|<|\u202e", text)


def test_topics_are_named_only_by_a_person_or_on_request(shop):
    assert "--topic-names shows them" in shop.quality("report", "--format", "html").err
    assert leaked(report(shop, "--topic-names")) == ["kayak"]
    topic = shop.value("select topic_id from topics where name like '%kayak%'")
    shop.quality("topics", "rename", topic, "Boat hire")
    assert "No document answers “Boat hire”" in report(shop)
    shop.configure("[topics]\nnames_in_notices = true")
    assert "refund" in report(shop)


def test_quotes_are_redacted_and_recorded(bench):
    question = "I am jo@example.com. <b>When</b> does the shop open?"
    bench.run([turn("bad", INVENTED, question=question), *turns("good", 3)])
    page = report(bench, "--quotes", form="html")
    assert "&lt;b&gt;When&lt;/b&gt; does the shop open?" in page
    assert "Penguins deliver" in page
    assert "jo@example.com" not in page
    assert bench.values(READ) == [(current_user(), "bad")]


def test_a_judges_error_is_no_score_and_is_not_repeated(bench, server):
    server.script = lambda seen: None if seen.is_probe else completion("okapi")
    bench.run(turns("a", 3))
    text = report(bench)
    assert "**No answer was graded.**" in text
    assert "it failed on 3" in text
    assert leaked(text) == []


def test_little_data_is_said_plainly(bench):
    assert "There are no turns in these days. None is stored at all." in report(bench, form="html")
    bench.run(turns("a", 30, app=None))
    text = report(bench, "--app", "")
    assert "nothing to compare" in text
    assert "Faithfulness is 1.00 (" in text
    assert "on 1 of these 7 days" in text
    assert "<svg" in report(bench, "--from", "0001-01-01", "--to", "9999-12-31", form="html")
    assert "The stored ones are from 2 Mar 2026" in report(bench, "--from", "2026-04-01")
    bench.drop([turn("late")])
    ingest(bench.project, [], Progress())
    printed = bench.quality("report", "--output", "out.MD")
    assert printed.out == ""
    assert "may be out of date" in printed.err
    assert "may be out of date" in (bench.directory / "out.MD").read_text()


def test_days_whose_turns_have_expired_keep_their_figures(bench):
    bench.run([turn(f"a{age}", day=str(ago(age))) for age in (1, 12)])
    bench.configure("[retention]\nscores_days = 10")
    upkeep(bench.project, Progress())
    page = report(bench, form="html")
    assert "have expired, or there were none, so there is nothing to compare" in page
    assert page[: page.index("</svg>")].count("<circle") == 2


def test_many_apps_make_a_short_report(bench):
    days = ("2026-03-02", "2026-03-09")
    bench.run([turn(f"{day}{n}", day=day, app=f"app{n}") for day in days for n in range(300)])
    text = report(bench)
    assert "the 12 largest of 300" in text
    assert len(text.splitlines()) < 150


def test_it_has_the_latest_audit_and_the_periods_eval_runs(bench):
    bench.run(turns("a", 40, day=str(ago(1))))
    drawn = bench.quality("audit", "draw", "--size", 20, "--format", "jsonl").rows
    labels = [{"turn_id": row["turn_id"], "hallucinated": n < 5} for n, row in enumerate(drawn)]
    bench.quality("audit", "label", write_jsonl(bench.directory / "labels.jsonl", labels))
    target = write_bot(bench, f"return {GROUNDED!r}")
    write_suite(bench, [case("a", response_contains=["okapi"])], target=target)
    assert bench.quality("eval", "run").status == 1
    text = report(bench, "--to", TODAY)
    assert "25% of answers had an unsupported claim" in text
    assert "**failed** | 0 of 1 case passed" in text
    assert leaked(text) == []
    assert "No suite was run" in report(bench)


def test_the_dashboard_offers_it(shop):
    site = Site(shop.directory).client
    reply = site.get("/report", params={"app": "desk", "format": "markdown"})
    assert reply.headers["content-disposition"].endswith(f'"quality-report-desk-{ago(1)}.md"')
    assert "35 answers" in reply.text
    assert leaked(site.get("/report").text) == []
    assert "penguin" in leaked(site.get("/report?words=quotes").text)
    assert site.get("/report?from=never").status_code == 400


def test_a_change_of_judge_is_no_change_of_the_bot(bench, server):
    bench.configure("")
    bench.run(turns("a", 40, INVENTED, latency_ms=5))
    bench.configure(server.settings())
    bench.run(turns("b", 40, day="2026-03-09", latency_ms=5))
    text = report(bench)
    assert "**No clear change from the 7 days before. Faithfulness cannot be compared.**" in text
    assert "scored by different versions" in text


def test_the_opening_tells_of_a_fall_that_a_new_topic_brought(bench):
    rows = []
    for age in range(14, 0, -2):
        time = f"{ago(age)}T10:00:00Z"
        rows += [*asked("hours", age, time=time), *asked("password", age, time=time)]
        rows += asked("refund", age, time=time, answer=INVENTED) if age < 7 else []
    bench.run(rows)
    opening = report(bench, "--to", ago(1)).partition("## What to fix")[0]
    assert (
        "**No clear change from the 7 days before. Without adjusting for topics and surfaces, "
        "it looks worse in faithfulness"
    ) in opening
    assert "faithfulness looks worse: 0.667 against 1.000" in opening
    assert "33% of this period's replies are left out" in opening
