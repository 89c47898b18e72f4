"""A person's verdicts on claims. They are kept apart from the judge's, and change no score."""

from datetime import UTC, datetime

from quality_pipeline.digests import digest
from quality_pipeline.errors import StaleError, UsageError
from quality_pipeline.records import Json, Verdict
from quality_pipeline.triage.turns import Explanation, Place, read_turn
from quality_pipeline.warehouse.project import Project
from quality_pipeline.warehouse.state import upsert
from quality_pipeline.warehouse.state_tables import CORRECTIONS


def correct(
    project: Project,
    place: Place,
    claim_index: int,
    verdict: Verdict | None,
    actor: str,
    *,
    seen: str | None = None,
) -> Verdict | None:
    """Sets the actor's own verdict, or with None withdraws it. Gives their earlier one.

    Giving the judge's own verdict confirms it. `seen` is the `version` of the claim as it was read.
    """
    explanation = read_turn(project, place, actor, "correction")
    claims = corrected_claims(project, explanation)
    if not 0 <= claim_index < len(claims):
        raise UsageError(
            f"turn {place.turn_id!r} has no claim {claim_index + 1}: it has {len(claims)} judged."
        )
    claim = claims[claim_index]
    if seen and seen != claim["version"]:
        raise StaleError(
            "the turn has been revised since this page was opened, so nothing was written. "
            "Reload the page, and read the claim again."
        )
    given = {correction["actor"]: correction["verdict"] for correction in claim["corrections"]}
    if not verdict and given and actor not in given:
        raise UsageError(f"only its author can withdraw a verdict: {', '.join(given)}.")
    key = {"turn_key": place.turn_key, "claim_index": claim_index, "actor": actor}
    row = key | {
        "turn_id": place.turn_id,
        "app": place.app,
        "content": claim["version"],
        "verdict": verdict,
        "judge_verdict": claim["verdict"],
        "time": datetime.now(UTC),
    }
    with project.state.transaction() as connection:
        if verdict:
            upsert(connection, CORRECTIONS, [row])
        else:
            connection.execute(CORRECTIONS.delete().filter_by(**key))
    return given.get(actor)


def corrected_claims(project: Project, explanation: Explanation) -> list[Json]:
    """The judge's claims, each with everyone's `corrections`, and the latest as `correction`."""
    turn, score, _ = explanation
    query = CORRECTIONS.select().filter_by(turn_key=turn["turn_key"]).order_by(CORRECTIONS.c.time)
    rows = project.state.read(query)
    claims, kinds = [], (score or {}).get("evidence_kinds")
    for index, claim in enumerate((score or {}).get("claims") or ()):
        version = content_digest(turn, claim["claim"])
        given = [
            row._asdict() for row in rows if (row.claim_index, row.content) == (index, version)
        ]
        latest = given[-1] if given else None
        claim = claim | {"evidence_kind": kinds[index] if kinds else None}
        claims.append(claim | {"version": version, "corrections": given, "correction": latest})
    return claims


def content_digest(turn: Json, claim: str) -> str:
    """A correction lapses when a revision changes its claim or the contexts."""
    return digest(claim, [context["text"] for context in turn["contexts"] or ()])
