"""A JSON POST, signed as Standard Webhooks specifies."""

import base64
import hmac
import time
from contextlib import suppress

import msgspec

from quality_pipeline.config import Notifier
from quality_pipeline.monitor.notifiers.message import Message, NotSentError, secret
from quality_pipeline.monitor.notifiers.posting import post

_SHORTEST_KEY_BYTES = 24


def send(notifier: Notifier, message: Message) -> None:
    notice, timestamp = message.notice, str(int(time.time()))
    body = msgspec.json.encode(
        {
            "type": f"incident.{notice.event}",
            "timestamp": message.queued_at,
            "data": msgspec.structs.asdict(notice)
            | {"links": message.links}
            | {"topic_url": message.topic_url, "topic_name": message.topic_name},
        }
    )
    signed = f"{notice.key}.{timestamp}.".encode() + body
    digests = (hmac.digest(key, signed, "sha256") for key in _keys(notifier.secret_env))
    headers = {
        "webhook-id": notice.key,
        "webhook-timestamp": timestamp,
        "webhook-signature": " ".join(f"v1,{base64.b64encode(d).decode()}" for d in digests),
    }
    post(notifier, body, headers=headers, final={410})


def _keys(variable: str) -> list[bytes]:
    """The variable holds two secrets while one replaces the other."""
    with suppress(ValueError):
        texts = [text.removeprefix("whsec_").rstrip("=") for text in secret(variable).split()]
        keys = [base64.b64decode(text + "=" * (-len(text) % 4), validate=True) for text in texts]
        if min(map(len, keys)) >= _SHORTEST_KEY_BYTES:
            return keys
    wanted = f"whsec_ and at least {_SHORTEST_KEY_BYTES} bytes in base64"
    raise NotSentError(f"{variable} must hold {wanted}", "unset")
