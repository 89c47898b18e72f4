-- One row for each turn, with what may bring it into the inbox.
-- A conversation's end and outcome stand in the row of its first reply.
with ruled as (
    select
        turn_key,
        wrong_turn_id,
        list_filter(metrics, lambda given: given['value'] = 1)[1]['metric'] as metric  -- noqa: RF02
    from stored.current_scores
    where scorer = 'outcome' and judge_status = 'ok'
)

select
    turns.turn_key,
    turns.turn_id,
    turns.day,
    turns.app,
    turns.time,
    turns.rating,
    turns.rating_reason,
    turns.guard_flags,
    judged.faithfulness,
    judged.risk,
    judged.claim_risk,
    judged.has_dispute,
    members.position,
    members.rank,
    members.closes_at,
    members.logged_outcome,
    ruled.wrong_turn_id,
    hash(members.conversation_key) as conversation,
    ruled.metric = 'outcome_unresolved' as is_ruled_unresolved,
    nullif(
        list_transform(members.turn_signals, lambda found: found['name']), []  -- noqa: RF02
    ) as signals
from stored.extracted_turns as turns
left join judged_scores as judged on turns.turn_key = judged.turn_key
left join stored.conversations as members on turns.turn_key = members.turn_key
left join ruled on turns.turn_key = ruled.turn_key
