import re
import time

import pytest
from fastapi.testclient import TestClient

from quality_pipeline.config import ServeSettings
from quality_pipeline.errors import UsageError
from quality_pipeline.web.app import create_app
from quality_pipeline.web.pages import ROUTERS
from quality_pipeline.web.tokens import SESSION_COOKIE, Token
from quality_pipeline_tests.workbench import turn

READ, SEND, VIEW = "r" * 24, "s" * 24, "v" * 24
RATING = {"turn_id": "a", "rating": "up"}


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def client_of(bench, url="http://127.0.0.1:8000", **settings):
    app = create_app(bench.directory, settings=ServeSettings(**settings))
    return TestClient(app, url, follow_redirects=False)


@pytest.fixture
def exposed(bench, monkeypatch):
    """As if it listened on every address. The client opens no socket."""
    monkeypatch.setenv("QUALITY_READ_TOKENS", f"ana:{READ}, {'x' * 24}")
    monkeypatch.setenv("QUALITY_SEND_TOKENS", SEND)
    monkeypatch.setenv("QUALITY_VIEW_TOKENS", VIEW)
    return client_of(bench, "https://quality.test", host="0.0.0.0", allowed_hosts=("Quality.test",))


def test_only_loopback_names_are_answered(bench):
    client = client_of(bench)
    for host in ("localhost", "LOCALHOST:9", "127.0.0.1:8000", "[::1]:8000"):
        assert client.get("/healthz", headers={"Host": host}).status_code == 200, host
    for host in ("other.test", "localhost.other.test", "localhost@other.test", "192.0.2.1", ""):
        reply = client.get("/", headers={"Host": host})
        assert reply.status_code == 403, host
        assert bench.directory.name not in reply.text


def test_posts_from_other_sites_are_refused(bench):
    client = client_of(bench)
    for headers in (
        {"Origin": "http://other.test"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:3000"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"},
        {"Sec-Fetch-Site": "same-site"},
    ):
        assert client.post("/actions/rate", data=RATING, headers=headers).status_code == 403
        assert client.post("/api/ratings", json=RATING, headers=headers).status_code == 403
    assert bench.value("select count(*) from ratings") == 0
    own = {"Origin": "http://127.0.0.1:8000", "Sec-Fetch-Site": "same-origin"}
    for headers in ({}, own):
        assert client.post("/actions/rate", data=RATING, headers=headers).status_code == 303


def test_another_site_may_link_to_a_page_but_not_load_it(bench):
    client = client_of(bench)

    def get(destination):
        headers = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": destination}
        return client.get("/eval-runs", headers=headers)

    assert [get(kind).status_code for kind in ("document", "iframe", "script")] == [200, 403, 403]
    assert "default-src 'self';" in get("document").headers["Content-Security-Policy"]
    assert get("document").headers["Cache-Control"] == "no-store"


@pytest.mark.parametrize("settings", [{"host": "0.0.0.0"}, {"allowed_hosts": ("proxy.test",)}])
@pytest.mark.parametrize(
    ("read", "send", "message"),
    [("", "", "needs tokens"), ("hunter2", SEND, "16 or more"), (READ, READ, "twice")],
)
def test_off_loopback_it_starts_only_with_sound_tokens(
    bench, monkeypatch, settings, read, send, message
):
    monkeypatch.setenv("QUALITY_READ_TOKENS", read)
    monkeypatch.setenv("QUALITY_SEND_TOKENS", send)
    with pytest.raises(UsageError, match=message) as raised:
        client_of(bench, **settings)
    assert not read or read not in str(raised.value)


def test_every_route_needs_its_own_kind_of_token(exposed):
    routes = {
        (method, path) for path, found in exposed.app.openapi()["paths"].items() for method in found
    }
    changing = ("/api/topics/", "/api/audits")
    sending = {r for r in routes if r[0] == "post" and not r[1].startswith(changing)}
    assert sending >= {("post", path) for path in ("/api/events", "/api/ratings", "/v1/traces")}
    pages = {("get", "/"), ("get", "/turns/a"), ("get", "/turns.csv")}
    pages |= {("post", r.path) for router in ROUTERS for r in router.routes if "POST" in r.methods}
    assert pages > {("post", f"/actions/{name}") for name in ("replay", "promote", "activate")}
    assert routes > sending
    for route in routes - {("get", "/healthz")} | pages | {("get", "/openapi.json")}:
        right, wrong = (SEND, READ) if route in sending else (READ, SEND)
        assert exposed.request(*route).status_code == (303 if route in pages else 401), route
        assert exposed.request(*route, headers=bearer("z" * 24)).status_code == 401, route
        assert exposed.request(*route, headers=bearer(wrong)).status_code == 403, route
        assert exposed.request(*route, headers=bearer(right)).status_code in (200, 400, 404, 415)
        is_refused = exposed.request(*route, headers=bearer(VIEW)).status_code == 403
        assert is_refused == (route[0] == "post"), route
    assert exposed.get("/healthz", headers={"Host": "192.0.2.1:8000"}).status_code == 200
    assert exposed.get("/healthz", headers={"Host": "other.test"}).status_code == 403


def test_a_browser_signs_in_and_its_reads_bear_its_name(bench, exposed):
    bench.run([turn("a")])
    form = exposed.get("/turns/a?app=shop", follow_redirects=True)
    (wanted,) = re.findall(r'name="wanted" value="(.*?)"', form.text)
    for token in (SEND, "é"):
        assert exposed.post("/sign-in", data={"token": token}).status_code == 403
    reply = exposed.post("/sign-in", data={"token": READ, "wanted": wanted})
    assert reply.headers["Location"] == "/turns/a?app=shop"
    cookie = reply.headers["Set-Cookie"]
    assert READ not in cookie
    assert {"HttpOnly", "Secure", "SameSite=lax"} <= {*cookie.split("; ")}
    assert exposed.get("/turns/a").status_code == 200
    assert bench.values("select distinct turn_id from body_access where actor = 'ana'") == [("a",)]
    assert exposed.post("/api/events", json=turn("b")).status_code == 403


def test_signing_in_never_leads_to_another_site(exposed):
    for wanted in ("//other.test", "/\\other.test", "https://other.test", "/\t/other.test"):
        reply = exposed.post("/sign-in", data={"token": READ, "wanted": wanted})
        assert reply.headers["Location"] == "/"


def test_a_session_ends_with_its_time_or_its_token(exposed):
    def status(secret, seconds):
        session = Token("reader", "ana", secret).session(int(time.time()) + seconds)
        headers = {"Cookie": f"{SESSION_COOKIE}={session}"}
        return exposed.get("/api/eval-runs", headers=headers).status_code

    assert [status(READ, 60), status(READ, -60), status("w" * 24, 60)] == [200, 401, 401]
