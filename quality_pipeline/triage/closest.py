"""The passage nearest to a claim for which the judge quoted none."""

from quality_pipeline.extract.rows import turn_of
from quality_pipeline.records import Json
from quality_pipeline.scoring.backends.builtin import BuiltinJudge
from quality_pipeline.scoring.evidence import exchange_of


def with_closest(turn: Json, claims: list[Json]) -> list[Json]:
    """The claims. An unsupported one with no quote gets `closest`: a quote, or None if no passage
    shares a key word with it.
    """
    bare = [i for i, c in enumerate(claims) if c["verdict"] == "unsupported" and not c["evidence"]]
    if not bare or not turn["answer"]:
        return claims
    exchange, found = exchange_of(turn_of(turn)), [*claims]
    comparisons = (
        BuiltinJudge().read(exchange, [claims[index]["claim"] for index in bare]).comparisons
    )
    for index, comparison in zip(bare, comparisons, strict=True):
        closest = None
        if best := comparison.best:
            context = best.context
            closest = {
                "evidence": best.quote,
                "source": context.source or context.title,
                "evidence_kind": context.kind,
            }
        found[index] = claims[index] | {"closest": closest}
    return found
