-- One row for each reply, with what tells a good one besides its cause. It holds no text.
with doubted as (
    select distinct turn_key
    from corrections
    where verdict != 'supported'
),

signalled as (
    select
        turn_key,
        conversation_key,
        position,
        list_transform(turn_signals, lambda found: found['name']) as names  -- noqa
    from stored.conversations
    where position is not null
),

faulted as (
    select
        turn_key,
        list_has_any(names, ['unbacked_action', 'tool_loop', 'handed_off']) as went_wrong,
        list_has_any(
            lead(names) over (partition by conversation_key order by position),
            ['pushback', 'repeated_question', 'asked_for_human']
        ) as drew_a_complaint
    from signalled
)

select
    turns.turn_key,
    turns.tool_outcomes,
    judged.faithfulness,
    coalesce(turns.depth, 0) as depth,
    coalesce(judged.judge_status = 'error', false) as is_judges_error,
    coalesce(faulted.went_wrong or faulted.drew_a_complaint, false)
    or doubted.turn_key is not null
    or not turns.parse_ok
    or coalesce(len(turns.guard_flags) > 0, false) as is_faulted
from stored.extracted_turns as turns
left join judged_scores as judged on turns.turn_key = judged.turn_key
left join faulted on turns.turn_key = faulted.turn_key
left join doubted on turns.turn_key = doubted.turn_key
where turns.is_synthesis
