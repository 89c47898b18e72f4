-- One row for each claim of a turn's newest score. claim_index counts from 0.
-- verdict is supported, unsupported or contradicted.
with listed as (
    select
        turn_id,
        day,
        app,
        turn_key,
        unnest(range(len(claims))) as claim_index,
        unnest(claims) as judged,
        unnest(evidence_kinds) as evidence_kind
    from judged_scores
)

select
    turn_id,
    claim_index,
    unnest(judged),  -- noqa: AL03
    evidence_kind,
    day,
    app,
    turn_key
from listed
