"""A Slack incoming webhook. Whatever can hold a label is plain text; only our links are markup."""

import html
import re

import msgspec

from quality_pipeline.config import Notifier
from quality_pipeline.monitor.notifiers.message import Message, ReportMessage, shortened
from quality_pipeline.monitor.notifiers.posting import post
from quality_pipeline.records import Json

SECONDS_BETWEEN = 1.0
_LONGEST_HEADER = 150
_LONGEST_TEXT = 3_000
_FINAL = frozenset(range(400, 500)) - {408, 425, 429}


def send(notifier: Notifier, message: Message | ReportMessage) -> None:
    gist = message.notice.detail if isinstance(message, Message) else message.paragraphs[0]
    blocks = [
        {"type": "header", "text": _plain(message.headline, _LONGEST_HEADER)},
        *({"type": "section", "text": _plain(text, _LONGEST_TEXT)} for text in message.paragraphs),
        *({"type": "context", "elements": [_link(url)]} for url in message.all_links),
        {"type": "context", "elements": [_plain(message.footer, _LONGEST_TEXT)]},
    ]
    body = {
        "text": _inert(f"{message.headline}\n{gist}", _LONGEST_TEXT),
        "blocks": blocks,
        "mrkdwn": False,
        "unfurl_links": False,
        "unfurl_media": False,
    }
    post(notifier, msgspec.json.encode(body), final=_FINAL)


def _plain(text: str, limit: int) -> Json:
    return {"type": "plain_text", "text": _inert(text, limit), "emoji": False}


def _link(url: str) -> Json:
    return {"type": "mrkdwn", "text": f"<{url}>", "verbatim": True}


def _inert(text: str, limit: int) -> str:
    """Escaped, with a zero-width space in @here and its kin, and never cut inside an escape."""
    text = re.sub(r"(?i)@(?=here|channel|everyone)", "@\u200b", html.escape(text, quote=False))
    return re.sub(r"&\w*(?=\.\.\.$)", "", shortened(text, limit))
