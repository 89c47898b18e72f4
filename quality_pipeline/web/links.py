"""The addresses of pages, and the filters that travel in them."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, quote, urlencode

from quality_pipeline.metric_names import OUTCOME_METRICS, SIGNAL_METRICS
from quality_pipeline.reports.browsing import LABELS, Filters

# A browser reads "//name" and "/\name" as another site.
_OWN_PATH = re.compile(r"/(?![/\\])[!-~]*")
_PARAMETERS = {"first": "from", "last": "to"}
_ALL = tuple(_PARAMETERS.get(name, name) for name in Filters._fields)
_OF_TURNS = ("topic", "cause", "placement", "source_was", "asked_as")
_OF_DAYS = ("from", "to", *LABELS)
_OF_A_METRIC = ("metric", "at_least", "at_most")


class Section(NamedTuple):
    """An entry of the sidebar."""

    name: str
    filters: tuple[str, ...] = ()  # the parameters that it obeys, and so is given


SECTIONS = {
    "/": Section("Overview", _OF_DAYS),
    "/topics": Section("Topics", _OF_DAYS),
    "/sources": Section("Sources", _OF_DAYS),
    "/compare": Section("Compare", _OF_DAYS),
    "/conversations": Section("Conversations", tuple(n for n in _ALL if n not in _OF_TURNS)),
    "/turns": Section("Turns", _ALL),
    "/tools": Section("Tools", (*_OF_DAYS, "tool", "tag")),
    "/inbox": Section("Inbox", ("app",)),
    "/audits": Section("Audits", _OF_DAYS),
    "/warnings": Section("Warnings", ("app",)),
    "/fixtures": Section("Fixtures"),
    "/eval-runs": Section("Eval runs"),
    "/context": Section("Context quality", ("from", "to", "app")),
    "/health": Section("Health"),
}


def link(path: str, *kept: Mapping[str, Any], **changed: Any) -> str:
    """A URL with these parameters; a later None or blank removes an earlier one."""
    merged = {key: value for part in (*kept, changed) for key, value in part.items()}
    query = urlencode({k: _spelled(v) for k, v in merged.items() if v not in (None, "")})
    return f"{path}?{query}" if query else path


def filtered_link(path: str, filters: Filters, **more: Any) -> str:
    """A URL that carries every part of the filter."""
    named = {_PARAMETERS.get(name, name): value for name, value in filters._asdict().items()}
    return link(path, named, more)


def conversations_by(metric: str) -> dict[str, str]:
    """The parameters that list the conversations behind a metric's figure."""
    if metric in SIGNAL_METRICS:
        return {"signal": metric}
    # What a share of resolved conversations leaves out is what there is to read.
    ended = [name for name, own in OUTCOME_METRICS.items() if own == metric and name != "resolved"]
    return {"outcome": ended[0]} if ended else {"order": metric, "metric": metric}


def split_url(url: str) -> tuple[str, dict[str, str]]:
    path, _, query = url.partition("?")
    return path, dict(parse_qsl(query))


def filters_for(path: str, query: Mapping[str, str]) -> dict[str, str]:
    """The parameters that are filters to this page. A turn's own `app` is none."""
    path = "/topics" if path.startswith("/topics/") else path
    names = SECTIONS[path].filters if path in SECTIONS else ()
    return {name: query[name] for name in names if query.get(name)}


def carried_to(path: str, section: str, kept: Mapping[str, str]) -> dict[str, str]:
    """The filters that the sidebar takes along. Turns and conversations have different metrics."""
    left = () if path == section else _OF_A_METRIC
    return {name: value for name, value in filters_for(path, kept).items() if name not in left}


def turn_url(turn_id: str, app: str | None = None, listed_in: str | None = None) -> str:
    """A turn's page. With None for the app, the page asks for it if it must.

    `listed_in` is the URL of the list that Next, Previous and the way back then follow.
    """
    return _url_of("/turns", turn_id, app=app, list=listed_in)


def conversation_url(
    conversation_id: str,
    app: str | None = None,
    listed_in: str | None = None,
    *,
    turn: str | None = None,
    page: int | None = None,
) -> str:
    """As `turn_url`. With a turn's key, it opens at that turn."""
    url = _url_of("/conversations", conversation_id, app=app, list=listed_in, turn=turn, page=page)
    return f"{url}#turn-{turn}" if turn else url


def topic_url(topic_id: int) -> str:
    return f"/topics/{topic_id}"


def audit_url(audit_id: int) -> str:
    return f"/audits/{audit_id}"


def source_url(source: str, filters: Filters | None = None) -> str:
    return filtered_link("/sources", filters or Filters(), source=source)


def _url_of(section: str, name: str, **parameters: object) -> str:
    # A browser folds the path segments "." and ".." away, however they are escaped, no route
    # matches a line break, and /conversations/promote is another page.
    is_odd = name in (".", "..", "promote") or "\n" in name
    given = {"id": name if is_odd else None} | parameters
    query = urlencode({key: value for key, value in given.items() if value is not None})
    path = f"{section}/{'-' if is_odd else quote(name, safe='')}"
    return f"{path}?{query}" if query else path


def own_url(url: str | None) -> str | None:
    """The URL if it is a path on this server, so that going there is safe."""
    return url if url and _OWN_PATH.fullmatch(url) else None


def _spelled(value: object) -> object:
    if isinstance(value, datetime):
        return value.astimezone(UTC).isoformat().replace("+00:00", "Z")
    return value
