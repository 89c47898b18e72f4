import csv
import io

from quality_pipeline_tests.judge_server import completion
from quality_pipeline_tests.web.pages.site import HOSTILE
from quality_pipeline_tests.workbench import GROUNDED, INVENTED, turn, turns

READS = "select distinct purpose, turn_id from body_access where purpose in ({}) order by all"


def test_the_list_is_worst_first_with_search_and_paging(bench, site):
    old = turn("old", day="2026-01-05", question="Is 100%_ wool sold?")
    bench.run([*turns("g", 51), turn("bad", INVENTED), old])
    first = site.get("/turns?from=2026-03-01")
    second = site.get(first.links("/turns?from=2026-03-01&page=")[0])
    assert (first.turn_ids[0], len(first.turn_ids)) == ("bad", 50)
    assert len({*first.turn_ids, *second.turn_ids}) == 52
    assert "51 to 52 of 52" in second.text
    assert site.get("/turns?q=PENGUINS").turn_ids == ["bad"]
    assert site.get("/turns?q=%25_").turn_ids == ["old"]
    assert site.get("/turns?q='%00").turn_ids == []


def test_a_turn_shows_its_evidence_and_takes_a_rating_and_a_correction(bench, site):
    contexts = [{"source": "hours.md", "text": GROUNDED, "score": 0.73}]
    calls = [{"name": "get_hours", "arguments": {"shop": 7}, "error": "timed out"}]
    answer = f"{GROUNDED} {INVENTED}"
    bench.run([turn("t", answer, contexts=contexts, tool_calls=calls), turn("r", "I don't know.")])
    page = site.get("/turns/t")
    assert f'<mark class="supported">{GROUNDED}' in page.html
    assert f'<mark class="unsupported">{INVENTED}' in page.html
    for shown in (
        f"{GROUNDED} From a context: hours.md",
        "score 0.73",
        "get_hours",
        "timed out",
        "1 of 2 claims",
    ):
        assert shown in page.text
    assert "skipped refusal" in site.get("/turns/r").text

    key = {"turn_id": "t", "app": "shop"}
    assert "No penguins" in site.submit("rate", **key, rating="down", reason="No penguins").text
    assert "rated down" in site.get("/turns").text
    page = site.submit("correct", **key, claim_index=1, verdict="supported")
    assert "says supported" in page.text
    assert "Faithfulness 0.50" in page.text
    assert "says supported" not in site.submit("correct", **key, claim_index=1).text
    assert "no claim 3" in site.submit("correct", 400, **key, claim_index=2).text

    assert "“No penguins”" in site.get("/inbox").text
    assert site.submit("dismiss", **key, view="why=rated_down").turn_ids == []
    assert site.submit("dismiss", **key, undo="True").turn_ids == ["t"]


def test_a_dispute_is_shown_and_reaches_the_inbox(bench, site, server):
    def doubt(seen):
        ruling = {"evidence": "", "explanation": "Not found.", "verdict": "unsupported"}
        return completion(seen.fair() | {"claims": dict.fromkeys(seen.data["claims"], ruling)})

    server.script = doubt
    bench.run([turn("t")])
    assert "Disputed: a context says this" in site.get("/turns/t").text
    assert site.get("/inbox?why=disputed").turn_ids == ["t"]


def test_each_view_of_a_conversation_is_recorded(bench, site):
    bench.run([turn("listed"), turn("low", INVENTED), turn("opened"), turn("saved"), turn("no")])
    for url in ("/", "/turns?q=listed", "/inbox", "/turns/opened"):
        site.get(url)
    site.client.get("/turns.csv?q=saved").raise_for_status()
    assert bench.values(READS.format("'dashboard', 'inbox', 'turn list'")) == [
        ("dashboard", "opened"),
        ("inbox", "low"),
        ("turn list", "listed"),
        ("turn list", "saved"),
    ]


def test_an_id_in_two_apps_asks_which(bench, site):
    bench.run([turn("t", question="In the shop?"), turn("t", question="Nowhere?", app=None)])
    pages = [site.get(url).text for url in site.get("/turns/t", 409).links("/turns/")]
    assert [("Nowhere?" in text, "In the shop?" in text) for text in pages] == [
        (True, False),
        (False, True),
    ]
    assert "no turn has the id" in site.get("/turns/nothing", 404).text


def test_logged_text_stays_text_in_pages_and_csv(bench, site):
    names = ("app", "surface", "model", "prompt_version", "question", "user_id", "reference")
    labels = dict.fromkeys(names, HOSTILE) | {
        "contexts": [dict.fromkeys(("source", "title", "text"), HOSTILE)],
        "tool_calls": [dict.fromkeys(("name", "arguments", "result"), HOSTILE)],
        "history": [{"role": "user", "content": HOSTILE}],
        "guard_flags": [HOSTILE],
        "rating": {"rating": "down", "reason": HOSTILE},
    }
    formula = turn("=1+1", question="@SUM(A1)", app="+cmd", model="-2")
    bench.run([*turns(HOSTILE, 20, f"{INVENTED} {HOSTILE}", **labels), formula])
    opened = site.get("/inbox").links("/turns/")[0]
    for url in ("/", "/turns", "/inbox", "/warnings", opened):
        page = site.get(url)
        assert HOSTILE in page.text, url
        assert "<img src=x" not in page.html, url
    exported = site.client.get("/turns.csv?q=sum(").content.decode("utf-8-sig")
    (row,) = csv.DictReader(io.StringIO(exported))
    cells = [row[name] for name in ("turn_id", "question_preview", "app", "model")]
    assert cells == ["'=1+1", "'@SUM(A1)", "'+cmd", "'-2"]
