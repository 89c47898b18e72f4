-- One row for each subject and metric: its newest score, or why it has none.
-- A subject is a turn or a conversation, as level says.
with listed as (
    select
        * exclude (metrics),
        unnest(metrics, recursive := true)  -- noqa: AL03
    from stored.current_scores
),

-- A graded turn may lack a question or contexts, and a skipped one may have a claim risk.
explained as (
    select
        *,
        case
            when value is not null then 'ok'
            when judge_status = 'ok' then 'skipped'
            else judge_status
        end as status,
        list_filter(claims, lambda c: c['verdict'] != 'supported')[1] as failed  -- noqa: RF02
    from listed
)

select
    if(conversation_key is null, 'turn', 'conversation') as level,
    coalesce(conversation_id, turn_id) as subject_id,
    turn_key,
    app,
    day,
    scorer,
    judge_version as version,
    metric,
    status,
    case
        when status = judge_status then reason
        when status = 'ok' then null
        when metric = 'context_precision' then 'no_contexts'
        else 'no_question'
    end as reason,
    value,
    if(
        value is not null and metric in ('faithfulness', 'risk', 'claim_risk'),
        failed['verdict'] || ': ' || failed['claim'],
        explanation
    ) as explanation,
    judged_at as scored_at
from explained
