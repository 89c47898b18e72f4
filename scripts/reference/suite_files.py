"""Every key of a suite's file, from the classes that read them."""

from quality_pipeline.evals.answer_suite import AnswerSuite
from quality_pipeline.evals.cases import Case, Step
from quality_pipeline.evals.glossary.suite import GlossarySuite, SchemaSource
from quality_pipeline.evals.ranking.queries import GoldenQuery
from quality_pipeline.evals.ranking.suite import RankingSuite
from quality_pipeline.evals.ranking.targets import HttpSearch, PythonSearch, TrecSearch
from quality_pipeline.evals.suite import Suite
from scripts.reference.settings import key_section, key_table

PARTS = {
    "## A suite of questions": AnswerSuite,
    "### A case": Case,
    "### A turn of a conversation": Step,
    "## A ranking suite": RankingSuite,
    "### A query": GoldenQuery,
    "### A search of `type: python`": PythonSearch,
    "### A search of `type: http`": HttpSearch,
    "### A search of `type: trec`": TrecSearch,
    "## A glossary suite": GlossarySuite,
    "### Its `schema`": SchemaSource,
}


def page() -> str:
    return f"\n## Every suite\n\n{key_table(Suite)}" + "".join(
        key_section(heading, part, Suite.__struct_fields__ if issubclass(part, Suite) else ())
        for heading, part in PARTS.items()
    )
