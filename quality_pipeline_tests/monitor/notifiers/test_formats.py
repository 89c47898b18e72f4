"""What each service is sent, and the settings that say where."""

import re
from datetime import UTC, datetime

import pytest
from standardwebhooks import Webhook

from quality_pipeline.errors import UsageError
from quality_pipeline.warehouse.state_tables import TOPICS
from quality_pipeline_tests.monitor.notifiers.receivers import SECRETS

LABELS = [
    "<!channel> @here <@U1> <https://example.org|click> *bold*",
    "v2\r\nBcc: x@example.org\u2028\x00",
    "=?utf-8?q?v2=0D=0ABcc:_x@example.org?=",
    "é<😀&" * 2_000,
]


@pytest.mark.parametrize("label", LABELS, ids=["markup", "lines", "encoded", "long"])
def test_labels_stay_text_within_each_limit(on_call, label):
    on_call.configure()
    on_call.queue(title=label, detail=label, subject=label, app="a&b", turn_ids=["x/y?>|#"])
    assert on_call.deliver() == []
    base = "https://quality.example.com"
    links = [f"{base}/warnings", f"{base}/turns/x%2Fy%3F%3E%7C%23?app=a%26b"]

    slack = on_call.slack.requests[0].json
    texts = [text for b in slack["blocks"] for text in b.get("elements") or [b["text"]]]
    assert [t["text"] for t in texts if t["type"] == "mrkdwn"] == [f"<{url}>" for url in links]
    for text in (slack["text"], *(t["text"] for t in texts if t["type"] == "plain_text")):
        assert 0 < len(text) <= 3_000
        assert not re.search(r"[<>]|@here|&(?!amp;|lt;|gt;)", text)
    assert len(texts[0]["text"]) <= 150

    alert = on_call.pagerduty.requests[0].json
    assert len(alert["payload"]["summary"]) <= 1_024
    assert [link["href"] for link in alert["links"]] == links
    assert on_call.webhook.requests[0].json["data"]["title"] == label

    (letter,), (envelope,) = on_call.email.letters, on_call.email.envelopes
    assert (letter["Bcc"], envelope.rcpt_tos) == (None, ["a@example.com"])
    assert letter["Subject"].startswith("[WARNING] ")
    assert links[1] in letter.get_content()
    assert envelope.content.isascii()
    assert max(map(len, envelope.content.splitlines())) <= 78


def test_a_huge_notice_is_cut_to_what_each_service_takes(on_call):
    on_call.configure("slack", "pagerduty")
    on_call.queue(detail="x" * 600_000, turn_ids=[f"t{number}" for number in range(100)])
    assert on_call.deliver() == []
    assert len(on_call.slack.requests[0].json["blocks"]) <= 50
    assert len(on_call.pagerduty.requests[0].body) <= 512_000


def test_both_secrets_sign_during_a_rotation(on_call, monkeypatch):
    secrets = [SECRETS["HOOK_SECRET"], "whsec_" + "A" * 43 + "="]
    monkeypatch.setenv("HOOK_SECRET", " ".join(secrets))
    on_call.configure("webhook")
    on_call.queue()
    on_call.deliver()
    ((headers, body),) = on_call.webhook.requests
    for secret in secrets:
        assert Webhook(secret).verify(body, headers)["data"]["key"] == "a-opened"


@pytest.mark.parametrize(
    "keys", [{"security": "tls"}, {"security": "none", "username": "", "password_env": ""}]
)
def test_mail_over_tls_or_to_a_plain_relay(on_call, keys):
    on_call.email.stop()
    on_call.email.start(keys["security"])
    domain = "monitoring." * 6 + "example.com"
    on_call.configure("email", email=keys | {"sender": f"q@{domain}"})
    on_call.queue(event="worse")
    assert on_call.deliver() == []
    assert f"References: <a-opened@{domain}>".encode() in on_call.email.envelopes[0].content


@pytest.mark.parametrize("fault", ["STARTTLS", "CERTIFICATE_VERIFY_FAILED", "login"])
def test_mail_waits_for_a_connection_that_it_can_trust(on_call, monkeypatch, fault):
    if fault == "STARTTLS":
        on_call.email.stop()
        on_call.email.start("none")
    elif fault == "login":
        monkeypatch.setenv("SMTP_PASSWORD", "wrong")
    else:
        monkeypatch.delenv("SSL_CERT_FILE")
    on_call.configure("email")
    on_call.queue()
    assert fault in on_call.deliver()[0]
    assert (on_call.statuses, on_call.email.envelopes) == (["pending"], [])


@pytest.mark.parametrize(
    ("name", "keys", "complaint"),
    [
        ("slack", {"url": "https://example.com/SECRET"}, "slack takes no url. Its keys: url_env"),
        ("slack", {"url_env": "https://example.com/SECRET"}, "must name an environment variable"),
        ("slack", {"app": "shop"}, "Did you mean apps?"),
        ("slack", {"name": "webhook"}, "the same name"),
        ("webhook", {"secret_env": "whsec_SECRET"}, "must name an environment variable"),
        ("webhook", {"url": "https://u:SECRET@example.com"}, "no password"),
        ("webhook", {"url": ""}, "either url or url_env"),
        ("pagerduty", {"routing_key_env": ""}, "needs routing_key_env"),
        ("email", {"recipients": ["a@example.com\nBcc: b@example.com"]}, "not one address"),
        ("email", {"security": "none"}, "unencrypted"),
    ],
)
def test_bad_settings_are_named_and_no_secret_is_repeated(bench, on_call, name, keys, complaint):
    on_call.configure(**{name: keys})
    with pytest.raises(UsageError, match=re.escape(complaint)) as raised:
        _ = bench.project
    assert "SECRET" not in str(raised.value)


def stored_topic(bench, **names):
    row = {"topic_id": 7, "app": "shop", "since": datetime.now(UTC), "words_name": "late, parcel"}
    with bench.project.state.transaction() as connection:
        connection.execute(TOPICS.insert().values(row | names))


@pytest.mark.parametrize(
    ("names", "setting", "sent"),
    [
        ({"llm_name": "Late parcels"}, "false", None),
        ({}, "true", "late, parcel"),
        ({"given_name": "Our parcels"}, "false", "Our parcels"),
    ],
)
def test_a_topic_s_link_is_always_sent_and_its_name_only_if_allowed(on_call, names, setting, sent):
    on_call.configure(rules=f"[topics]\nnames_in_notices = {setting}")
    stored_topic(on_call.bench, **names)
    on_call.queue(topic_id=7, cause="retrieval")
    assert on_call.deliver() == []
    url, data = "https://quality.example.com/topics/7", on_call.webhook.requests[0].json["data"]
    added = {"topic_id": 7, "topic_url": url, "topic_name": sent, "cause": "retrieval"}
    assert data.items() >= added.items()
    assert data["links"] == ["https://quality.example.com/warnings"]
    texts = [http.requests[0].body.decode() for http in on_call.receivers[:3]]
    for text in (*texts, on_call.email.letters[0].get_content()):
        assert url in text
        assert sent in text if sent else "parcel" not in text


@pytest.mark.parametrize("name", LABELS[:3], ids=["markup", "lines", "encoded"])
def test_a_topic_s_name_stays_text(on_call, name):
    on_call.configure("slack", "email", rules="[topics]\nnames_in_notices = true")
    stored_topic(on_call.bench, llm_name=name.replace("\x00", ""))
    on_call.queue(topic_id=7)
    assert on_call.deliver() == []
    assert not re.search(r"<[!@]|<https://example|@here", on_call.slack.requests[0].body.decode())
    (letter,), (envelope,) = on_call.email.letters, on_call.email.envelopes
    assert (letter["Bcc"], envelope.rcpt_tos) == (None, ["a@example.com"])
    assert letter["Subject"].strip().startswith(f"[WARNING] Title ({name[0]}")
