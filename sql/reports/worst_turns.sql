-- One row for each of the turns most likely to hold an unsupported claim.
with worst as (
    select turn_key
    from judged_scores
    where
        if(judge_status = 'ok', faithfulness < 1, claim_risk >= $doubtful_from)
        and fits(app, $app)
    order by coalesce(risk, claim_risk) desc, faithfulness asc, turn_key asc
    limit $size
)

select
    judged.turn_id,
    judged.app,
    judged.day,
    judged.risk,
    judged.claim_risk,
    judged.faithfulness,
    judged.question_preview,
    list_filter(judged.claims, lambda c: c['verdict'] != 'supported')[1]['claim']  -- noqa: RF02
        as failed_claim
from judged_scores as judged
semi join worst on judged.turn_key = worst.turn_key
order by
    coalesce(judged.risk, judged.claim_risk) desc, judged.faithfulness asc, judged.turn_key asc
