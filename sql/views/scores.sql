-- One row for each subject and metric: its newest score, or why it has none.
with listed as (
    select
        * exclude (metrics),
        unnest(metrics, recursive := true)  -- noqa: AL03
    from stored.current_scores
),

-- Of a turn that has a score, only answer relevancy can be missing.
explained as (
    select
        *,
        judge_status = 'ok' and value is null as lacks_question,
        list_filter(claims, lambda c: c['verdict'] != 'supported')[1] as failed  -- noqa: RF02
    from listed
)

select
    'turn' as level,
    turn_id as subject_id,
    turn_key,
    app,
    day,
    scorer,
    judge_version as version,
    metric,
    if(lacks_question, 'skipped', judge_status) as status,
    if(lacks_question, 'no_question', reason) as reason,
    value,
    if(
        metric in ('faithfulness', 'risk'),
        failed['verdict'] || ': ' || failed['claim'],
        explanation
    ) as explanation,
    judged_at as scored_at
from explained
