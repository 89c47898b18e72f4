"""The searches that golden queries can be put to."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec

from quality_pipeline.config import Section, Text
from quality_pipeline.errors import TargetError, describe
from quality_pipeline.evals.http_calls import HttpCall, check_url, send
from quality_pipeline.evals.ranking.hits import ranking_of
from quality_pipeline.evals.ranking.queries import GoldenQuery
from quality_pipeline.evals.ranking.trec import read_run
from quality_pipeline.evals.templates import placeholders
from quality_pipeline.user_code.functions import call_function, load_function

Search = Callable[[GoldenQuery], list[str]]  # raises TargetError


class PythonSearch(Section, frozen=True, tag="python"):
    """A function that returns ids, `(id, score)` pairs or objects, with the best first."""

    function: Text
    """`file.py:function`, which may be async. It gets the query, and `k` and `id` if it takes
    them."""
    results: Text | None = None
    """The dotted path of the list in the reply, such as `data.passages`. Usual keys such as
    `results` and `hits.hits` are found without it."""
    id_field: Text | None = None
    """The dotted path of the document's id within a result, such as `metadata.file`."""

    def open(self, folder: Path, k: int, timeout_seconds: float) -> Search:
        function = load_function(self.function, folder)

        def read(reply: Any) -> list[str]:
            return ranking_of(reply, self.results, self.id_field)

        def search(query: GoldenQuery) -> list[str]:
            reply = call_function(function, _values(query, k), timeout_seconds)
            # A generator does its work, and meets its errors, only as it is read.
            ranking: list[str] = call_function(read, {"reply": reply}, timeout_seconds)
            return ranking

        return search


class HttpSearch(HttpCall, frozen=True, tag="http"):
    """A service. By default it is sent `query` and `k`; a request may also name `{{id}}`."""

    results: Text | None = None
    """The dotted path of the list in the reply, such as `data.passages`. Usual keys such as
    `results` and `hits.hits` are found without it."""
    id_field: Text | None = None
    """The dotted path of the document's id within a result, such as `metadata.file`."""

    def __post_init__(self) -> None:
        check_url(self.url)
        used = placeholders([self.url, self.headers, self.body])
        if unknown := used - {"query", "k", "id"}:
            raise ValueError(f"{{{{{min(unknown)}}}}} has no value; known: query, k, id")
        if not used & {"query", "id"} and (self.body is not None or self.method.upper() == "GET"):
            raise ValueError("the request never sends the query: put {{query}} in url or body")

    def open(self, folder: Path, k: int, timeout_seconds: float) -> Search:
        call = self
        if self.body is None and self.method.upper() != "GET":
            call = msgspec.structs.replace(self, body={"query": "{{query}}", "k": "{{k}}"})

        def search(query: GoldenQuery) -> list[str]:
            text = send(call, _values(query, k), timeout_seconds).text
            try:
                reply = msgspec.json.decode(text)
            except (msgspec.DecodeError, RecursionError) as error:
                raise TargetError(f"the reply is not JSON: {describe(error)}") from None
            return ranking_of(reply, self.results, self.id_field)

        return search


class TrecSearch(Section, frozen=True, tag="trec"):
    """Saved results, matched by query id. `queries: {qrels: FILE}` is then enough."""

    path: Text
    """A file of results in TREC's format."""

    def open(self, folder: Path, k: int, timeout_seconds: float) -> Search:
        if not (run := read_run(folder / self.path)):  # a failed export is not a run of zeros
            raise ValueError(f"{folder / self.path} holds no results")
        return lambda query: run.get(query.case_id, [])


def _values(query: GoldenQuery, k: int) -> dict[str, Any]:
    return {"query": query.query, "k": k, "id": query.case_id}
