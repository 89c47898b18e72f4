"""An erased turn goes from the history of later turns too, and stays gone."""

import gzip
import json
from datetime import UTC, datetime

import pytest

from quality_pipeline.ingest.stage import ingest
from quality_pipeline.pipeline import days_behind
from quality_pipeline.privacy.erasure import erase, later_turns
from quality_pipeline.progress import Progress
from quality_pipeline.warehouse import tombstones
from quality_pipeline_tests.extract.records import as_zstd, completion
from quality_pipeline_tests.formats.providers.test_call_ownership import DIALECTS, chat_step, says
from quality_pipeline_tests.formats.traces import spans
from quality_pipeline_tests.privacy.stored_bytes import places_with
from quality_pipeline_tests.support import shared
from quality_pipeline_tests.triage import shop
from quality_pipeline_tests.web.pages.site import Site
from quality_pipeline_tests.workbench import GROUNDED, INVENTED, turn

MARKER = "Zanzibarquartz"
ASKED, ANSWERED = f"Where is the parcel of {MARKER}?", f'It waits at "{MARKER} House", in Köln.'
RESULT, WORDS = f"The depot has one for {MARKER}.", f"I will look for {MARKER}."
NEXT = "When does the shop open?"
ERASED = [says("user", ASKED), says("assistant", ANSWERED)]
KEPT = [says("user", "Do you sell lamps?"), says("assistant", "We sell brass lamps.")]
SCORES = """
    select
        turn_id, judge_status, faithfulness, if(judge_status = 'ok', judged_at, null) as judged_at,
        [c.claim for c in claims] as claims
    from judged_scores where turn_id != 'h1' order by turn_id
"""

pytestmark = pytest.mark.slow


def first(**fields):
    return turn("h1", ANSWERED, question=ASKED) | fields


def later(name="h2", **fields):
    return turn(name, history=[*ERASED, *KEPT]) | fields


def erase_turn(bench, name="h1"):
    return erase(bench.project, "turn_id", name, None, Progress())


def histories(bench):
    return dict(bench.values("select turn_id, history from extracted_turns"))


def call(name, request, **fields):
    known = {"id": name, "time": "2026-03-02T10:01:00Z", "app": "shop"}
    return known | {"request": request, "response": completion(GROUNDED)} | fields


def trace(name, attributes):
    root = {"openinference.span.kind": "CHAIN", "input.value": NEXT, "output.value": GROUNDED}
    trace_id = name.encode().hex().ljust(32, "0")[:32]
    parts = spans.span(1, 0, root), spans.span(2, 1, attributes)
    return spans.otlp(*(part | {"traceId": trace_id} for part in parts))


def in_every_shape(prefix):
    """Turns that repeat the erased exchange, then one that stays."""
    plain = [*ERASED, *KEPT, says("user", NEXT)]
    for name, (key, say, step) in DIALECTS.items():
        exchange = [say("user", ASKED), *step("find", RESULT, WORDS), say("assistant", ANSWERED)]
        rest = [*(say(*m.values()) for m in KEPT), say("user", NEXT), *step("hours", GROUNDED, "")]
        yield call(prefix + name, {key: exchange + rest, "message": ""})
    transcript = "\n".join(f"{m['role'].title()}: {m['content']}" for m in plain)
    yield call(prefix + "prompt", {"prompt": transcript + "\nAssistant:"})
    yield call(prefix + "text", json.dumps({"messages": plain}))
    packed = call(prefix + "zstd", None, request_zstd=as_zstd(json.dumps({"messages": plain})))
    yield {key: value for key, value in packed.items() if value}
    yield later(prefix + "history", metadata={"previous": f"She asked: {ASKED}"})
    yield later(prefix + "cell", history=json.dumps([*ERASED, *KEPT]))
    pairs = [(ASKED, ANSWERED), tuple(m["content"] for m in KEPT)]
    yield later(prefix + "pairs", history=pairs)
    yield later(prefix + "named", history=[{"question": q, "answer": a} for q, a in pairs])
    stepped = [plain[0], *chat_step("find", RESULT, WORDS), *plain[1:]]
    parts = [spans.said(m["role"], m["content"]) for m in stepped]
    yield trace(prefix + "genai", spans.chat(parts, spans.said("assistant", GROUNDED)))
    for name, key in (
        ("inference", "llm.input_messages.{}.message"),
        ("metry", "gen_ai.prompt.{}"),
    ):
        numbered = {
            f"{key.format(n)}.{field}": message[field]
            for n, message in enumerate(stepped)
            for field in ("role", "content")
        }
        yield trace(prefix + name, numbered | {"openinference.span.kind": "LLM"})


def test_it_goes_from_every_shape_and_stays_gone_with_no_paid_call(bench, server, storage):
    bench.configure(server.settings() + storage)
    stored = [first(), *in_every_shape("a ")]
    log = bench.drop(stored)
    bench.run()
    own = "select turn_id, question, answer, tool_calls from extracted_turns where turn_id != 'h1'"
    own += " order by 1"
    scores, said, before = bench.rows(SCORES), bench.rows(own), histories(bench)
    calls = len(server.seen)
    assert sum(row["judge_status"] == "ok" for row in scores) >= len(DIALECTS) + 4
    shown = bench.quality("erase", "--turn", "h1", "--format", "jsonl").rows
    assert {"place": "copies in later turns", "count": len(stored) - 1} in shown
    assert histories(bench) == before

    assert bench.quality("erase", "--turn", "h1", "--yes").status == 0

    assert places_with(bench, MARKER) == []
    bench.run()  # the answers with no contexts get their claim risk again
    assert (bench.rows(SCORES), bench.rows(own), days_behind(bench.project)) == (scores, said, [])
    for name, history in histories(bench).items():
        left = [message for message in history if message["content"] != "[erased]"]
        assert left == before[name][before[name].index(KEPT[0]) :], name

    log.rename(log.with_name("again.jsonl"))
    assert bench.run().counts["revisions"] == 0
    revised = bench.run([record | {"rating": "up"} for record in stored if "id" in record])
    assert revised.counts["revisions"] == len(stored) - 4
    assert (bench.rows(SCORES), len(server.seen)) == (scores, calls)

    bench.run([*in_every_shape("b ")])
    assert len(histories(bench)) == 2 * (len(stored) - 1)
    assert places_with(bench, MARKER) == []
    assert MARKER not in str(server.seen[calls:])


def test_an_archived_project_loses_the_copy_and_keeps_its_scores(bench, server, recorded):
    asked = "Who has box 2?"
    history = [
        says("user", asked),
        says("assistant", INVENTED),
    ]
    bench.run([later(day="2026-03-03", time="2026-03-03T23:00:00Z", history=history + KEPT)])
    scores, calls = bench.rows(SCORES), len(server.seen)

    erase_turn(bench, "bad2")
    (bench.directory / "incoming/chat.jsonl").rename(bench.directory / "incoming/again.jsonl")
    bench.run()

    assert (places_with(bench, asked), histories(bench)["h2"]) == ([], KEPT)
    assert bench.rows(SCORES) == [row for row in scores if row["turn_id"] != "bad2"]
    assert calls == len(server.seen) > 0


def test_a_recorded_agents_later_traces_lose_the_turn_and_its_tool_result(bench):
    log = shared("cases/traces/langchain-agent.jsonl.gz")
    bench.run(paths=[log])
    turns = "select turn_id, question, answer, tool_calls from extracted_turns order by time"
    *earlier, (name, question, answer, calls), last = bench.values(turns)
    assert "A1001" in question + answer + calls[0]["result"]

    erase_turn(bench, name)
    with gzip.open(log) as lines:
        assert bench.run([*map(json.loads, lines)]).counts["erased"]

    assert (places_with(bench, "A1001"), bench.values(turns)) == ([], [*earlier, last])


@pytest.mark.parametrize("owner", ["user_id", "session_id"])
@pytest.mark.parametrize("words", [("Hi", "Hello! How can I help?"), (NEXT, GROUNDED)])
def test_the_same_words_of_another_person_stay(bench, owner, words):
    history = [says("user", words[0]), says("assistant", words[1])]

    def conversation(person, name):
        opening = turn(f"{name}1", words[1], question=words[0], **{owner: person})
        return [
            opening,
            later(f"{name}2", history=history, question="And then?", **{owner: person}),
        ]

    bench.run([*conversation("ann", "h"), *conversation("bob", "b")])
    erase_turn(bench)
    bench.run([*conversation("ann", "h"), *conversation("cy", "c")])
    assert histories(bench) == {"h2": [], "b1": [], "b2": history, "c1": [], "c2": history}


def test_a_greeting_of_nobody_in_particular_stays(bench):
    history = [says("user", "Hi"), says("assistant", "Hello! How can I help?")]
    bench.run([first(question="Hi", answer=history[1]["content"]), later(history=history)])
    erase_turn(bench)
    assert histories(bench) == {"h2": history}


def test_a_person_who_comes_back_does_not_bring_the_erased_turns(bench):
    bench.run([first(user_id="ann")])
    erase(bench.project, "user_id", "ann", None, Progress())
    bench.run([later(user_id="ann", time=datetime.now(UTC).isoformat())])
    assert (histories(bench), places_with(bench, MARKER)) == ({"h2": KEPT}, [])


def test_a_turn_that_arrives_after_its_erasure_goes_from_those_that_came_first(bench, server):
    bench.run([later()])
    erase_turn(bench)
    bench.drop([first(), later("h3", question="And on Sundays?")])
    assert "erasure has been finished" in bench.quality("run").err
    assert (histories(bench), places_with(bench, MARKER)) == ({"h2": KEPT, "h3": KEPT}, [])
    assert len(server.seen) == 2


def test_a_score_stays_when_its_only_evidence_was_the_erased_turns_result(bench, server):
    messages = [
        ERASED[0],
        *chat_step("find", f"{GROUNDED} {RESULT}"),
        ERASED[1],
        says("user", NEXT),
    ]
    bench.run([first(), call("h2", {"messages": messages})])
    scores, calls = bench.rows(SCORES), len(server.seen)
    assert bench.value("select evidence from claim_verdicts where turn_id = 'h2'")
    erase_turn(bench)
    bench.run()
    assert (bench.rows(SCORES), len(server.seen), places_with(bench, MARKER)) == (scores, calls, [])
    assert bench.values("select evidence, explanation from claim_verdicts") == [(None, None)]
    page = Site(bench.directory).get("/turns/h2").text
    assert ("earlier reading" in page, MARKER in page) == (True, False)


def test_a_later_turns_replay_and_fixture_go_and_its_rating_stays(bench):
    (bench.directory / "bot.py").write_text(shop.BOT)
    bench.configure(shop.SETTINGS)
    bench.run([first(), later(answer=shop.BUG, prompt_version="v2")])
    for command in (
        ("replay", "h2", "--prompt-version", "v1"),
        ("promote", "h2", "--to", "regressions"),
        ("rate", "h2", "down"),
        ("correct", "h2", "1", "supported"),
    ):
        assert bench.quality(*command).status == 0
    assert any(place.startswith("evals") for place in places_with(bench, MARKER))
    erase_turn(bench)
    assert (places_with(bench, MARKER), bench.rows("from replays")) == ([], [])
    assert (len(bench.rows("from ratings")), len(bench.rows("from corrections"))) == (1, 1)


def test_a_broken_line_that_repeats_it_is_withheld(bench):
    def drop_broken(name):
        with bench.drop([turn(name)]).open("a") as file:
            file.write(json.dumps(later())[:-5] + "\n")

    drop_broken("a")
    bench.run([first()])
    erase_turn(bench)
    drop_broken("b")
    bench.run()
    assert (len(bench.rows("from rejected_records")), places_with(bench, MARKER)) == (2, [])


def test_calls_with_no_id_of_their_own_are_not_doubled_when_read_again(bench):
    def in_trace(*messages):
        record = call(None, {"messages": [*ERASED, *messages]}, trace_id="t")
        return {key: value for key, value in record.items() if value}

    nameless = {key: value for key, value in later().items() if key != "id"}
    records = [first(), nameless, in_trace(KEPT[0]), in_trace(*KEPT, says("user", NEXT))]
    bench.run(records)
    erase_turn(bench)
    before = histories(bench)
    bench.run(records)
    assert (len(before), histories(bench), places_with(bench, MARKER)) == (3, before, [])


def test_a_revision_that_waits_is_still_judged(bench, server):
    bench.run([first(), later()])
    bench.drop([later(answer="It opens at noon.")])
    ingest(bench.project, [], Progress())
    erase_turn(bench)
    bench.run()
    assert bench.values("select claim from claim_verdicts") == [("It opens at noon.",)]
    assert places_with(bench, MARKER) == []


def test_an_open_batch_saves_no_reply_about_the_unedited_turn(bench, server):
    bench.configure(server.settings("batch = true"))
    bench.run([first(), later()])
    erase_turn(bench)
    server.finish_batch(*server.batches)
    bench.run()
    assert (bench.rows("from judge_replies"), places_with(bench, MARKER)) == ([], [])
    server.finish_batch([*server.batches][-1])
    bench.run()
    assert bench.values("select judge_status from judged_scores") == [("ok",)]


@pytest.mark.parametrize("step", ["with_later_turns", "EXTRACTION", "edit_scores"])
def test_an_interrupted_edit_is_finished_by_the_next_run(bench, server, monkeypatch, step):
    bench.run([first(), later()])
    scores = bench.rows(SCORES)
    with monkeypatch.context() as patched:
        patched.setattr(later_turns, step, None)
        with pytest.raises((TypeError, AttributeError)):
            erase_turn(bench)
    assert bench.quality("run").status == 0
    assert (places_with(bench, MARKER), tombstones.unfinished(bench.project.state)) == ([], {})
    assert (bench.rows(SCORES), len(server.seen)) == (scores, 2)
