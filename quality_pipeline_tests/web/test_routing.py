"""What every page and action inherits, on pages made for the purpose."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from fastapi.testclient import TestClient

from quality_pipeline.errors import UsageError
from quality_pipeline.web.actions import Done
from quality_pipeline.web.app import create_app
from quality_pipeline.web.pages import ROUTERS
from quality_pipeline.web.requests import FormText
from quality_pipeline.web.routing import PageRoute, page_router
from quality_pipeline_tests.support import eventually
from quality_pipeline_tests.web.pages.site import ADDRESS


@pytest.fixture
def client(bench):
    app, router = create_app(bench.directory), page_router()
    app.state.paid, app.state.may_end = [], threading.Event()

    @router.post("/actions/pay")
    def pay(amount: FormText):
        app.state.paid.append(amount)
        app.state.may_end.wait()
        if amount == "too much":
            raise UsageError("that is `too much`.")
        return Done("Paid.", "/inbox", stay=True)

    app.include_router(router)
    return TestClient(app, ADDRESS, follow_redirects=False)


def test_every_page_has_the_shared_behaviour():
    assert {type(route) for router in ROUTERS for route in router.routes} == {PageRoute}


def test_a_form_that_is_sent_again_acts_once(client):
    state, form = client.app.state, {"amount": "5", "_once": "a"}
    with ThreadPoolExecutor() as threads:
        sent = [threads.submit(client.post, "/actions/pay", data=form) for _ in range(3)]
        eventually(lambda: state.paid, "the action")
        state.may_end.set()
    assert [reply.result().status_code for reply in sent] == [303] * 3
    client.post("/actions/pay", data=form)
    assert state.paid == ["5"]
    assert "Paid." in client.get("/inbox").text
    assert "Paid." not in client.get("/inbox").text


def test_a_changed_or_refused_form_and_a_program_act_again(client):
    client.app.state.may_end.set()
    forms = [{"amount": amount, "_once": "a"} for amount in ("5", "6", "too much", "too much")]
    for form in [*forms, {"amount": "7"}, {"amount": "7"}]:
        client.post("/actions/pay", data=form)
    assert client.app.state.paid == ["5", "6", "too much", "too much", "7", "7"]
    assert "<code>too much</code>" in client.post("/actions/pay", data=forms[2]).text


@pytest.mark.parametrize(
    ("referer", "origin", "wanted"),
    [
        (f"{ADDRESS}/turns?q=a", "", "/turns?q=a"),
        ("http://other.test/turns", "", "/inbox"),
        (f"{ADDRESS}//other.test", "//other.test", "/inbox"),
    ],
)
def test_an_action_returns_only_to_our_own_pages(client, referer, origin, wanted):
    client.app.state.may_end.set()
    form = {"amount": "5", "_origin": origin}
    reply = client.post("/actions/pay", data=form, headers={"Referer": referer})
    assert reply.headers["Location"] == wanted
