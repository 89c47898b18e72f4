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
    function: Text
    results: Text | None = None
    id_field: Text | None = None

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
    results: Text | None = None
    id_field: Text | None = None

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
    path: Text

    def open(self, folder: Path, k: int, timeout_seconds: float) -> Search:
        if not (run := read_run(folder / self.path)):  # a failed export is not a run of zeros
            raise ValueError(f"{folder / self.path} holds no results")
        return lambda query: run.get(query.case_id, [])


def _values(query: GoldenQuery, k: int) -> dict[str, Any]:
    return {"query": query.query, "k": k, "id": query.case_id}
