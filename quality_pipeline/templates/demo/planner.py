"""The manifests that a share of the demo's support turns carry."""

from random import Random

from quality_pipeline.records import Json

LOGGED_SHARE = 0.4
LABELLED_SHARE = 0.3  # of those whose question the help centre covers
BUDGET_TOKENS = 600


def manifest(
    turn_id: str, system: str, question: str, chunks: list[str], expected: str | None
) -> Json | None:
    """The prompt as it was sent, and at times an earlier exchange that did not fit."""
    random = Random(turn_id)  # not the traffic's sequence, which manifests must not move
    if random.random() > LOGGED_SHARE:
        return None
    items: list[Json] = [
        {"kind": "system", "tokens": (len(system) - sum(map(len, chunks))) // 4},
        {
            "kind": "message",
            "source": "user",
            "tokens": len(question) // 4,
            "current_request": True,
        },
        *(
            {"kind": "document", "source": chunk[1 : chunk.index("]")], "tokens": len(chunk) // 4}
            for chunk in chunks
        ),
    ]
    items = [item | {"selected": True} for item in items]
    if random.random() < 0.3:
        dropped = {"kind": "history", "selected": False, "group": "past", "reason": "over_budget"}
        items += [dropped | {"tokens": random.randint(300, 500)} for _ in range(2)]
    is_labelled = expected and random.random() < LABELLED_SHARE
    return {
        "budget_tokens": BUDGET_TOKENS,
        "items": items,
        "expected_sources": [expected] if is_labelled else None,
        "fallback": not chunks,
        "planning_ms": round(random.lognormvariate(1, 0.4), 1),
    }
