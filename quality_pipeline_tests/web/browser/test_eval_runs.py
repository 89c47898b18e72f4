from playwright.sync_api import expect

from quality_pipeline_tests.chat_server import ChatServer, json_reply
from quality_pipeline_tests.evals.suites import case, section, write_bot, write_suite
from quality_pipeline_tests.web.browser.browsing import apart, assert_fits, press

ARABIC = "هل يعمل Apple Pay هنا؟"
BOT = "return 1 / 0 if 'down' in question else 'Ten.' if prompt_version > 'v1' else 'Nine.'"


def run(bench, suite, version):
    model = ("--model", "accounts/fireworks/models/llama-v3p1-405b-instruct")
    printed = bench.quality(
        "eval", "run", suite, "--prompt-version", version, *model, "--format", "jsonl"
    )
    return section(printed, "runs")[0]["run_id"]


def test_runs_are_compared_truly_and_a_mistake_keeps_the_form(bench, page):
    target = write_bot(bench, BOT)
    pay = case("pay", response_contains=["nine"]) | {"question": ARABIC}
    write_suite(bench, [pay, case("steady", must_not_say=["never"])], target=target)
    write_suite(bench, [case("down", must_not_say=["never"])], "other", target=target)
    a, b, other = run(bench, "shop", "v1"), run(bench, "shop", "v2"), run(bench, "other", "v1")

    page.goto("/eval-runs")
    assert_fits(page)
    page.get_by_label(f"Compare {a} as A").check()
    page.get_by_label(f"Compare {other} as B").check()
    press(page, "Compare A with B")
    mistake = page.locator("form").get_by_role("alert")
    expect(mistake).to_contain_text("shop and other have no case in common")
    expect(mistake).to_be_in_viewport()
    expect(page.get_by_label(f"Compare {other} as B")).to_be_checked()

    page.get_by_label(f"Compare {b} as B").check()
    press(page, "Compare A with B")
    verdict = page.locator("main").get_by_role("status")
    expect(verdict).to_contain_text("Run B broke 1 case. Run A passed the gate, and run B failed")
    assert "no winner" not in page.locator("main").inner_text().lower()
    assert_fits(page)
    question = page.get_by_text(ARABIC)
    expect(question).to_have_css("direction", "rtl")
    question.click()
    expect(page.locator("blockquote")).to_have_text(["Ten."])
    assert_fits(page)

    page.goto(f"/eval-runs/{other}?page=99")
    expect(page.get_by_role("alert")).to_contain_text("no page 99")
    expect(page.locator("main")).to_contain_text("ZeroDivisionError")
    expect(page.get_by_text("1 error", exact=True)).to_be_visible()


def test_a_run_whose_target_is_down_is_listed_under_its_model_and_prompt(bench, page):
    with ChatServer(lambda request: json_reply({"error": "down"}, 400)) as model:
        target = {"type": "openai", "base_url": model.url, "model": "small"}
        target["prompts"] = {"v3": "Be brief."}
        write_suite(bench, [case("c", response_contains=["nine"])], target=target)
        assert apart(bench.quality, "eval", "run").status == 1
    page.goto("/eval-runs")
    gates = page.get_by_role("region", name="Gates")
    expect(gates.locator("[data-label=Model], [data-label=Prompt]")).to_have_text(["small", "v3"])
    gates.locator("[data-label='Last run'] a").click()
    expect(page.locator(".heading")).to_contain_text("small · v3")
    expect(page.locator("main")).to_contain_text("HTTP 400")
    assert "`" not in page.locator("main").inner_text()
    assert_fits(page)
