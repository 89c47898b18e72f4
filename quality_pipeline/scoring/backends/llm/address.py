"""The address of an OpenAI-compatible server."""

import os
from typing import Any, NamedTuple
from urllib.parse import parse_qsl

OPENAI_URL = "https://api.openai.com/v1"


class Address(NamedTuple):
    url: str  # empty if none is named
    query: str

    @property
    def for_sdk(self) -> dict[str, Any]:
        """A client's arguments. The SDK would add each call's path to a query in the URL."""
        pairs = parse_qsl(self.query, keep_blank_values=True)
        return {"base_url": self.url or OPENAI_URL, "default_query": dict(pairs)}


def server_address(base_url: str | None) -> Address:
    """The one that the settings name, or else the environment."""
    url, _, query = (base_url or os.environ.get("OPENAI_BASE_URL", "")).partition("?")
    return Address(url, query)
