"""What to fix, topics and sources."""

import csv
import html
import io
import re

import pytest

from quality_pipeline.insights.causes.stage import DIAGNOSIS
from quality_pipeline.insights.topics.records import find_topic, merged_into, rename_topic
from quality_pipeline.reports.browsing import Filters
from quality_pipeline.web.links import source_url
from quality_pipeline.web.volumes import MOST_MARKS, USUAL, Mark, volume_chart
from quality_pipeline_tests import workbench
from quality_pipeline_tests.web.help_desk import HARMFUL, NOISE, SUBJECTS, topic_about
from quality_pipeline_tests.web.pages.site import HOSTILE
from quality_pipeline_tests.workbench import turns

slow = pytest.mark.slow


def counts_on(page):
    found = re.findall(r'<a class="count" href="([^"]*)">([\d,]+)</a>', page.html)
    return {(html.unescape(url), int(number.replace(",", ""))) for url, number in found}


def listed(site, url):
    query = url.removeprefix("/turns")
    reply = site.client.get(f"/api/worst-turns{query}&status=&limit=1000").raise_for_status()
    return reply.json()["items"]


def form_fields(page, action):
    """The hidden fields of the page's last form with this action, which may be its Undo."""
    form = re.findall(rf'action="/actions/{action}".*?</form>', page.html, re.S)[-1]
    fields = re.findall(r'type="hidden" name="([a-z]\w*)" value="([^"]*)"', form)
    return {name: html.unescape(value) for name, value in fields}


@slow
def test_every_count_leads_to_as_many_turns(desk, site):
    gap, view = topic_about(desk, "gift voucher"), "?surface=web&from=2026-03-03"
    source = source_url(HARMFUL, Filters(surface="web"))
    counts = set()
    for url in (f"/{view}", f"/topics{view}", f"/topics/{gap}{view}", "/sources", source):
        found = counts_on(page := site.get(url))
        assert found, url
        # One of each kind from each page; the others differ only in their topic or source.
        kinds = {
            re.sub(r"(topic|source|asked_as)=[^&]*", r"\1", u): (u, n)
            for u, n in sorted(found, key=lambda count: count[1])
        }
        counts |= {*kinds.values()}
    counts |= {(p["url"], p["y"]) for name in ("good", "bad") for p in page.points("Turns", name)}
    for url, number in counts:
        assert len(listed(site, url)) == number, url
    asked = " ".join(url for url, _ in counts)
    for name in ("useful", "ranked", "contradicted", "in_an_answer", "small_talk", "asked_as"):
        assert name in asked


@slow
def test_the_overview_names_both_documents_and_follows_its_filters(desk, site):
    gap, page = topic_about(desk, "gift voucher"), site.get("/")
    assert page.text.index("What to fix") < page.text.index("Faithfulness")
    assert page.links("/topics/")[0] == f"/topics/{gap}"
    assert "gap" in page.text
    assert HARMFUL in page.text
    read = desk.values("select turn_id from body_access where purpose = 'what to fix'")
    assert page.turn_ids
    assert {(turn_id,) for turn_id in page.turn_ids} <= {*read}
    assert "Nothing stands out" in site.get("/?app=(none)").text


def test_days_without_causes_are_not_called_fine(bench, site, monkeypatch):
    others = [stage for stage in workbench.STAGES if stage is not DIAGNOSIS]
    monkeypatch.setattr(workbench, "STAGES", others)
    bench.run(turns("t", 3))
    for url in ("/", "/topics", "/sources"):
        assert "Not worked out yet" in site.get(url).text, url


def test_an_empty_project_and_wrong_addresses(site):
    for url in ("/topics", "/sources"):
        assert "No turns yet" in site.get(url).text
    assert "No turn retrieved it" in site.get("/sources?source=x").text
    for topic_id in (7, 10**30):
        assert "no topic has the id" in site.get(f"/topics/{topic_id}", 404).text.lower()
    for query in ("topic=7", "topic=x", "cause=weather", "source_was=useful"):
        assert "Search" in site.get(f"/turns?{query}", 400).text


@slow
def test_a_gap_lists_its_questions_and_a_turn_shows_its_topic_and_cause(desk, site):
    gap = topic_about(desk, "gift voucher")
    page = site.get(f"/topics/{gap}")
    assert "What the missing document should answer" in page.text
    assert re.search(r"gift voucher\?? asked \d+ times", page.text)
    gaps = site.get("/topics?only=gaps").links("/topics/")
    assert f"/topics/{gap}" in gaps
    assert f"/topics/{topic_about(desk, 'invoice copy')}" not in gaps
    ignored = desk.value("select min(turn_id) from causes where reason = 'ignored'")
    subject, passage = [*SUBJECTS.items()][int(ignored[1:]) % len(SUBJECTS)]
    page = site.get(f"/turns/{ignored}")
    assert page.links("/topics/") == [f"/topics/{topic_about(desk, subject)}"]
    assert re.search(f"cause: generation Ungrounded.*{passage} {subject}.md.*Question", page.text)


@slow
def test_sources_are_marked_found_and_opened_whatever_their_names(desk, site):
    for only, source in (("harmful", HARMFUL), ("noise", NOISE)):
        url = site.get(f"/sources?only={only}").links("/sources?")[-1]
        assert re.search(rf"All sources {re.escape(source)} \S {only}", site.get(url).text)
    page = site.get("/turns?source=..&source_was=ranked")
    assert "/turns?source=.." in page.links("/turns")
    assert "/turns?source_was=ranked" not in page.links("/turns")  # the chips lift it with `source`
    assert "All 1 " in site.get("/sources?name=INVOICE").text


def test_the_picture_keeps_the_worst_and_the_largest():
    figures = dict.fromkeys(("bad_rate", "bad_rate_low", "bad_rate_high", "app_rate"), 0.1)
    rows = [figures | {"app": None, "answers": count} for count in range(20_000)]
    chart = volume_chart(rows, "answers", "source", lambda _: Mark("", USUAL, ""))
    shown = [point["x"] for point in chart["points"]]
    assert (len(shown), min(shown), max(shown)) == (MOST_MARKS, 1, 19_999)
    assert "of 19,999" in chart["note"]


@slow
def test_a_name_stays_text_and_is_not_overwritten_unseen(desk, site):
    gap = topic_about(desk, "gift voucher")
    form = form_fields(site.get(f"/topics/{gap}"), "rename-topic")
    renamed = site.submit("rename-topic", **form, name=f"={HOSTILE}")
    for url in ("/", "/topics", f"/topics/{gap}", f"/turns?topic={gap}", source_url(NOISE)):
        page = site.get(url)
        assert f"={HOSTILE}" in page.text, url
        assert "<img src=x" not in page.html, url
    exported = site.client.get(f"/turns.csv?topic={gap}&cause=any").content.decode("utf-8-sig")
    cells = {(r["topic_id"], r["topic"], r["cause"]) for r in csv.DictReader(io.StringIO(exported))}
    assert cells == {(str(gap), f"'={HOSTILE}", "retrieval")}
    assert "has changed since" in site.submit("rename-topic", 409, **form, name="Mine").text
    site.submit("rename-topic", **form_fields(renamed, "rename-topic"))
    assert not find_topic(desk.project, gap).is_named_by_a_person


@slow
def test_a_merged_id_still_works_and_undo_gives_back_what_came_along(desk, site):
    first, second, third = (topic_about(desk, subject) for subject in [*SUBJECTS][:3])
    rename_topic(desk.project, third, "Kept")
    apart = sum(len(listed(site, f"/turns?topic={key}")) for key in (first, second, third))
    site.submit("merge-topic", topic_id=first, into=second)
    merged = site.submit("merge-topic", topic_id=second, into=third)
    moved = site.client.get(f"/topics/{first}?surface=web", follow_redirects=False)
    assert moved.headers["Location"] == f"/topics/{third}?surface=web"
    assert [row["topic_id"] for row in listed(site, f"/turns?topic={first}")] == [third] * apart
    assert "Topic: Kept" in site.get(f"/turns?topic={first}").text
    assert "nothing was changed" in site.submit("rename-topic", 400, topic_id=first, name="x").text
    site.submit("unmerge-topic", **form_fields(merged, "unmerge-topic"))
    assert [merged_into(desk.project, key) for key in (second, third)] == [[first], []]


@slow
def test_the_routes_give_the_same_and_change_topics(desk, site):
    def get(path, **query):
        return site.client.get(f"/api/{path}", params=query).raise_for_status().json()

    def post(topic_id, action, **body):
        return site.client.post(f"/api/topics/{topic_id}/{action}", json=body)

    gap, other = topic_about(desk, "gift voucher"), topic_about(desk, "invoice copy")
    first, second = get("what-to-fix", limit=1), get("what-to-fix", offset=1)
    assert (first["items"][0]["topic_id"], first["has_more"]) == (gap, True)
    assert second["items"][0]["source"] == HARMFUL
    topics = get("topics")
    assert sum(row["turns"] for row in topics["items"]) == topics["coverage"]["placed"]
    assert get(f"topics/{gap}")["unanswered"]
    assert [row["source"] for row in get("sources", only="harmful")["items"]] == [HARMFUL]
    assert get("sources/invoice copy.md")["useful"] > 100
    assert get("sources/-", id=HARMFUL)["is_harmful"]

    assert post(other, "rename", name="Billing").json()["name"] == "Billing"
    assert post(other, "rename", name="x" * 81).status_code == 400
    assert post(gap, "merge", into=other).json()["topic_id"] == other
    assert post(gap, "merge", into=other).status_code == 400
    assert [get(f"topics/{gap}")[key] for key in ("name", "merged")] == ["Billing", [gap]]
    assert post(gap, "unmerge").json()["topic_id"] == gap
    assert post(999, "unmerge").status_code == 404


@slow
def test_the_list_is_worked_out_again_only_when_what_it_is_made_of_changes(
    bench, site, monkeypatch
):
    refusals = turns("no", 9, "I don't know.", question="Do you rent kayaks?", contexts=[])
    bench.run(turns("yes", 40) + refusals)
    assert "9 bad of 9" in site.get("/").text
    reads = "select count(*) from body_access where purpose = 'what to fix'"
    once = bench.value(reads)
    with monkeypatch.context() as patched:
        patched.setattr("quality_pipeline.web.fixes.what_to_fix", None)
        assert "9 bad of 9" in site.get("/").text
    assert bench.value(reads) == 2 * once > 0
    rename_topic(
        bench.project,
        bench.value("select topic_id from turn_topics where turn_id = 'no0'"),
        "Boats",
    )
    assert "Boats" in site.get("/").text
    assert bench.quality("erase", "--turn", "no0", "--yes").status == 0
    assert "8 bad of 8" in site.get("/").text
