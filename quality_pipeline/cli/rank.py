"""The command that scores a TREC run."""

from pathlib import Path
from typing import Annotated

import typer

from quality_pipeline.cli.console import say
from quality_pipeline.cli.options import HERE, Format, FormatOption, ProjectOption

SUMMARY = "all"  # as trec_eval calls it


def rank(
    qrels: Annotated[Path, typer.Option(metavar="FILE", help="Judgements, in TREC's format.")],
    run: Annotated[Path, typer.Option(metavar="FILE", help="Results, in TREC's format.")],
    k: Annotated[
        int,
        typer.Option("--k", "-k", min=1, metavar="N", help="How many of the top results count."),
    ] = 10,
    form: FormatOption = Format.table,
    project: ProjectOption = HERE,
) -> None:
    """Print MRR, recall, precision and NDCG for each query, then their means, as trec_eval -c."""
    from quality_pipeline.cli.formats import write_rows
    from quality_pipeline.cli.tables import number, plain, print_table
    from quality_pipeline.evals.ranking.metrics import Figures, mean, measure
    from quality_pipeline.evals.ranking.trec import read_qrels, read_run

    judged, rankings = read_qrels(qrels), read_run(run)
    figures = {q: measure(rankings.get(q, []), judged[q], k) for q in sorted(judged)}
    named = [*figures.items(), (SUMMARY, mean(figures.values()))]
    rows = [{"query": query} | row._asdict() for query, row in named]
    if form is Format.table:
        print_table(rows, [plain("query"), *(number(n, spelling=".4f") for n in Figures._fields)])
    else:
        write_rows(rows, ["query", *Figures._fields], form)
    if lacking := judged.keys() - rankings.keys():
        say(f"Judged queries that the run lacks score 0: {len(lacking):,}, such as {min(lacking)}.")
    if extra := rankings.keys() - judged.keys():
        say(f"Queries with no judgements are left out: {len(extra):,}, such as {min(extra)}.")
