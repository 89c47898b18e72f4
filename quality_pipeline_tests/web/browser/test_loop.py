"""The whole loop as a person walks it, with a model, the LLM judge and Langfuse on loopback."""

import json

from playwright.sync_api import expect

from quality_pipeline.evals.langfuse import LangfuseSettings, read_cases
from quality_pipeline_tests.chat_server import ChatServer, json_reply
from quality_pipeline_tests.langfuse_server import LangfuseServer
from quality_pipeline_tests.triage import shop
from quality_pipeline_tests.web.browser.browsing import assert_fits, expect_toast, press


def quoting_model(request):
    """It invents when its prompt tells it to be bold, and otherwise quotes its first passage."""
    system, user = (message["content"] for message in request.body["messages"])
    passage = user.partition("\n\n")[0].splitlines()[-1].removeprefix("[1] ")
    answer = shop.BUG if "bold" in system else passage
    choice = {"message": {"role": "assistant", "content": answer}, "finish_reason": "stop"}
    return json_reply({"object": "chat.completion", "choices": [choice]})


def test_a_bad_answer_becomes_a_gate_that_catches_it(bench, page, server, monkeypatch):
    shop.open_shop(bench)
    with ChatServer(quoting_model) as model, LangfuseServer() as langfuse:
        langfuse.set_environment(monkeypatch)
        bench.configure(
            f'{server.settings()}[promote]\nlangfuse_dataset = "bugs"\n'
            f'[replay.target]\ntype = "openai"\nbase_url = "{model.url}"\nmodel = "small"\n'
            'prompt_version = "v3"\nprompts = { v2 = "Be bold.", v3 = "Be careful." }\n'
        )
        replay_and_promote(bench, page)
        assert [(seen.body["model"], seen.body["temperature"]) for seen in model.seen] == [
            ("small", 0.5)
        ]
        assert [seen.data["answer"] for seen in server.seen] == [shop.DOCUMENT]
        assert read_cases(LangfuseSettings("bugs")) == []
        rebuild_and_activate(page)
        (case,) = read_cases(LangfuseSettings("bugs"))
        assert case.contexts[0].text == shop.STAND_IN
        assert bench.quality("eval", "run").status == 0
        assert bench.quality("eval", "run", "--prompt-version", "v2").status == 1
        find_what_broke(page)

        press(page, "Remove")
        expect_toast(page, "Removed")
        assert read_cases(LangfuseSettings("bugs")) == []
        press(page, "Undo")
        expect_toast(page, "Restored")
        assert read_cases(LangfuseSettings("bugs")) == [case]
    left = json.dumps([seen.body for seen in langfuse.seen]) + shop.only_fixture(bench).read_text()
    assert not [value for value in (*shop.PERSONAL, "delivery", "penguins") if value in left]


def replay_and_promote(bench, page):
    page.goto("/turns/bad")
    expect(page.locator("#promote")).to_contain_text("needs a replay")
    page.get_by_label("Prompt version").select_option("v3")
    page.get_by_label("Temperature").fill("0.5")
    press(page, "Replay")
    original, replay = (page.get_by_role("region", name=side) for side in ("Original", "Replay"))
    expect(original.locator("del").first).to_contain_text("365")
    expect(replay.get_by_role("heading").first).to_contain_text("small, v3, temperature 0.5")
    expect(replay.locator(".badge")).to_have_text("✓ supported")
    expect(page.locator("main")).to_contain_text("their scores do not compare")
    assert_fits(page)

    press(page, "To the regressions")
    editor = page.get_by_label("Fixture")
    editor.fill(f"description: The year-long return\n{editor.input_value()}")
    page.get_by_label("Also hide").fill("delivery, penguins")
    press(page, "Write the fixture")
    expect_toast(page, "with 2 names hidden")
    expect(page.locator("main").get_by_role("status")).to_contain_text("inert")
    assert "1 fixture waiting" in bench.quality("eval", "run").err


def rebuild_and_activate(page):
    editor = page.get_by_label("Fixture")
    press(page, "Save and activate")
    expect(page.get_by_role("alert")).to_contain_text("still production documents")
    refusal, toast = (page.locator(part).bounding_box() for part in (".refusal", ".toast"))
    assert refusal["y"] + refusal["height"] <= toast["y"]
    editor.fill(shop.rebuilt(editor.input_value()).replace("Moon", "Raman"))
    press(page, "Save and activate")
    expect(page.get_by_role("alert")).to_contain_text("original value of PERSON_")
    editor.fill(editor.input_value().replace("Raman", "Moon"))
    press(page, "Save and activate")
    expect_toast(page, "Saved and activated")
    expect(page.locator("main").get_by_role("status")).to_contain_text("active")
    assert "The year-long return" in editor.input_value()
    assert_fits(page)


def find_what_broke(page):
    page.get_by_role("link", name="See its runs").click()
    expect(page.get_by_role("region", name="Gates")).to_contain_text("How long can I return")
    page.locator("[name=a]").last.check()
    page.locator("[name=b]").first.check()
    press(page, "Compare A with B")
    flipped = page.get_by_role("region", name="Cases that flipped")
    expect(flipped).to_contain_text("How long can I return")
    assert_fits(page)
    flipped.get_by_role("link", name="regression-").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("How long can I return")
