"""The address of an OpenAI-compatible server, in the form that its SDK takes."""

import os
from typing import Any
from urllib.parse import parse_qsl


def sdk_address(base_url: str | None) -> dict[str, Any]:
    """A client's arguments. Left in the URL, a query would have each call's path added to it."""
    url, _, query = (base_url or os.environ.get("OPENAI_BASE_URL", "")).partition("?")
    pairs = parse_qsl(query, keep_blank_values=True)
    return {"base_url": url or None, "default_query": dict(pairs)}
