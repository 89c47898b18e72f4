from playwright.sync_api import expect

from quality_pipeline_tests.chat_server import ChatServer, json_reply
from quality_pipeline_tests.web.browser.browsing import assert_fits, expect_toast, press
from quality_pipeline_tests.workbench import GROUNDED, turn


def test_a_replay_keeps_its_form_on_a_mistake_runs_once_and_is_labelled_truly(bench, page):
    bench.run([turn("mute", question=None, model="small", prompt_version="v1")])
    with ChatServer(lambda request: json_reply({"error": "down"}, 502)) as service:
        body = '{ q = "{{question}}", docs = "{{contexts}}" }'
        bench.configure(f'[replay.target]\ntype = "http"\nurl = "{service.url}"\nbody = {body}')
        page.goto("/turns/mute")
        form = page.locator("#replay")
        form.get_by_label("Model").fill("big")
        press(form, "Replay")
        expect(form.get_by_role("alert")).to_contain_text("without its question")
        form.get_by_label("Question").fill("متى يفتح Shop؟")
        press(form, "Replay")
        expect(form.get_by_role("alert")).to_contain_text("HTTP 502")
        expect(form.get_by_label("Model")).to_have_value("big")
        expect(form.get_by_label("Question")).to_have_value("متى يفتح Shop؟")
        assert_fits(page)

        service.script = lambda request: json_reply({"answer": GROUNDED}, pause_seconds=0.3)
        form.get_by_role("button", name="Replay").dblclick()
        expect_toast(page, "does not take the model big")
    assert (len(service.seen), bench.value("select count(*) from replays")) == (2, 1)
    expect(page.get_by_role("region", name="Replay").get_by_role("heading").first).to_have_text(
        "Replay"
    )
