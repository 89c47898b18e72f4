"""Golden queries, inline or from files."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta
from msgspec.structs import replace

from quality_pipeline.config import Count, Section, Text
from quality_pipeline.errors import UsageError
from quality_pipeline.evals.ranking.metrics import Grades
from quality_pipeline.evals.ranking.text_files import read_lines
from quality_pipeline.evals.ranking.trec import read_qrels
from quality_pipeline.evals.yaml_reader import keys_of, read_document, read_yaml

ALL = "(all)"  # the id of the case that holds the checks of the whole run

Grade = Annotated[int, Meta(ge=-(10**9), le=10**9)]


class GoldenQuery(Section, frozen=True):
    """A query, and the documents that it should find."""

    query: Text
    """The text to search for."""
    expected: tuple[Text, ...] | dict[Text, Grade] = ()
    """The ids of the relevant documents, or ids with grades, such as `{hours: 2, contact: 1}`. A
    grade of 1 or more is relevant, and is the document's gain in NDCG."""
    id: Text | None = None
    """The query's id. By default it is the text."""
    tags: tuple[Text, ...] = ()
    """Tags for `--tag`."""
    # Documents that must be in the top k; the lowest rank allowed for each; or that of the first
    # expected one, where true stands for k.
    must_rank: tuple[Text, ...] | dict[Text, Count] | bool | Count = ()
    """`true` demands an expected document in the top k, and `3` demands one in the top 3. `[a, b]`
    demands both documents in the top k, and `{a: 1, b: 5}` each at that rank or better."""

    def __post_init__(self) -> None:
        if type(rank := self.must_rank) is int and str(rank) in self.expected:
            raise ValueError(
                f"must_rank: {rank} could be a rank or a document; "
                f"write [{rank}] for the document, or {{document: {rank}}} for a rank"
            )

    @property
    def case_id(self) -> str:
        return self.id or self.query

    @property
    def grades(self) -> Grades:
        return self.expected if isinstance(self.expected, dict) else dict.fromkeys(self.expected, 1)

    @property
    def relevant(self) -> list[str]:
        return [document for document, grade in self.grades.items() if grade > 0]


class QueryFiles(Section, frozen=True):
    path: Text | None = None
    qrels: Text | None = None

    def __post_init__(self) -> None:
        if not self.path and not self.qrels:
            raise ValueError("give a list of queries, or path, qrels or both")


Queries = tuple[GoldenQuery, ...] | QueryFiles | Text


def load_queries(source: Queries, folder: Path) -> tuple[list[GoldenQuery], list[str]]:
    """The queries, and notes on any that were left out. Raises ValueError or UsageError."""
    if isinstance(source, str):
        source = QueryFiles(path=source)
    if isinstance(source, QueryFiles):
        queries = _read_queries(folder / source.path) if source.path else None
    else:
        queries = [*source]
    for case_id, count in Counter(query.case_id for query in queries or ()).items():
        if count > 1 or case_id == ALL:
            raise ValueError(f"{case_id!r}: this id or query is taken; give each its own id")
    if isinstance(source, QueryFiles) and source.qrels:
        return _judged(queries, folder / source.qrels)
    for query in queries or ():
        if not query.relevant:
            raise ValueError(f"{query.case_id!r}: expected: needs at least one relevant document")
    return queries or [], []


def _judged(queries: list[GoldenQuery] | None, path: Path) -> tuple[list[GoldenQuery], list[str]]:
    qrels = read_qrels(path)
    if queries is None:
        return [GoldenQuery(query_id, grades) for query_id, grades in qrels.items()], []
    judged = [
        replace(query, expected=grades)
        for query in queries
        if (grades := {**qrels.get(query.case_id, {}), **query.grades})
    ]
    if not judged:
        raise ValueError(f"no query has an id that {path} judges, such as {next(iter(qrels))!r}")
    left_out = {
        "Queries with no judgements": len(queries) - len(judged),
        "Judged queries with no text": len(qrels.keys() - {query.case_id for query in queries}),
    }
    return judged, [f"{what} are left out: {count:,}." for what, count in left_out.items() if count]


def _read_queries(path: Path) -> list[GoldenQuery]:
    if path.suffix.lower() in (".yaml", ".yml", ".json"):
        document = read_document(path)
        return read_yaml(path, list[GoldenQuery], keys_of(document).get("queries", document))
    queries = []
    for line, text in enumerate(map(str.strip, read_lines(path)), 1):
        try:
            if text:
                queries.append(_from_json(text) if text.startswith("{") else _from_tabs(text))
        except (ValueError, msgspec.MsgspecError, RecursionError) as error:
            raise UsageError(f"{path}, line {line}: {error}.") from None
    return queries


def _from_json(text: str) -> GoldenQuery:
    """Other fields are ignored, since these files are often a data set's own."""
    record = msgspec.json.decode(text)
    record = {"id": record.get("_id"), "query": record.get("text")} | record
    fields = {n: record[n] for n in GoldenQuery.__struct_fields__ if record.get(n) is not None}
    for name in fields.keys() & {"expected", "tags", "must_rank"}:
        if isinstance(fields[name], list):
            fields[name] = [*map(_id_as_text, fields[name])]
        elif isinstance(fields[name], str):
            fields[name] = [fields[name]]
    return msgspec.convert(fields | {"id": _id_as_text(fields.get("id"))}, GoldenQuery)


def _id_as_text(value: object) -> object:
    return str(value) if type(value) is int else value


def _from_tabs(text: str) -> GoldenQuery:
    query_id, tab, query = text.partition("\t")
    if not tab:
        raise ValueError("expected a JSON object, or an id, a tab and the query")
    return GoldenQuery(query.strip(), id=query_id.strip())
