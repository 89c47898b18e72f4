-- One row for each turn on a page of the list, with the number of turns that match.
with rated as (
    select
        turn_key,
        if(bool_or(rating = 'down'), 'down', 'up') as rating
    from ratings
    group by turn_key
),

shown as (
    select
        turn_key,
        metric,
        status,
        value,
        coalesce(explanation, reason) as explanation
    from scores
    where level = 'turn' and metric = $metric
),

sorting as (
    select
        turn_key,
        if($highest_first, value, 1 - value) as badness
    from scores
    where level = 'turn' and metric = $sort_metric
),

-- These include the calls of a plan that no reply followed.
calling as (
    select
        turn_key,
        bool_or(error is not null) as has_failed
    from tool_calls
    where coalesce(tool = $tool, $status = 'tool_error')
    group by turn_key
),

matching as (
    select
        turns.turn_key,
        turns.turn_id,
        members.conversation_id,
        turns.app,
        turns.surface,
        turns.model,
        turns.prompt_version,
        turns.time,
        rated.rating,
        turns.latency_ms,
        turns.cost_usd,
        judged.reason,
        judged.faithfulness,
        judged.answer_relevancy,
        judged.context_precision,
        judged.risk,
        judged.claim_risk,
        judged.has_dispute,
        shown.metric,
        shown.status as metric_status,
        shown.value,
        shown.explanation,
        diagnosed.cause,
        turn_topics.topic_id,
        sorting.badness,
        coalesce(judged.judge_status, 'pending') as judge_status,
        if(length(turns.question) > 200, left(turns.question, 199) || '…', turns.question)
            as question_preview,
        if($with_text, turns.question, null) as question,
        if($with_text, turns.answer, null) as answer,
        if($with_text, turns.user_id, null) as user_id,
        if($with_text, turns.session_id, null) as session_id,
        if($with_text, turns.trace_id, null) as trace_id
    from stored.extracted_turns as turns
    left join judged_scores as judged on turns.turn_key = judged.turn_key
    left join stored.conversations as members on turns.turn_key = members.turn_key
    left join stored.causes as diagnosed on turns.turn_key = diagnosed.turn_key
    left join turn_topics on turns.turn_key = turn_topics.turn_key
    left join calling on turns.turn_key = calling.turn_key
    left join rated on turns.turn_key = rated.turn_key
    left join shown on turns.turn_key = shown.turn_key
    left join sorting on turns.turn_key = sorting.turn_key
    where
        (not $needs_value or shown.value is not null)
        and ($at_least is null or shown.value >= $at_least)
        and ($at_most is null or shown.value <= $at_most)
        and fits(turns.app, $app) and fits(turns.surface, $surface)
        and fits(turns.model, $model) and fits(turns.prompt_version, $prompt_version)
        and ($tag is null or list_contains(turns.tags, $tag))
        and ($topic is null or turn_topics.topic_id = $topic)
        and case $cause
            when 'any' then diagnosed.cause is not null
            when 'none' then diagnosed.turn_key is not null and diagnosed.cause is null
            else fits(diagnosed.cause, $cause)
        end
        and ($turn_keys is null or turns.turn_key in (select unnest(string_split($turn_keys, ' '))))
        and ($source is null or list_contains(turns.sources, $source))
        and (
            $tool is null or calling.turn_key is not null
            or list_contains(
                list_transform(turns.tool_outcomes, lambda used: used.name), $tool  -- noqa: RF01
            )
        )
        and coalesce(turns.time >= $since::timestamptz, true)
        and coalesce(turns.time < $until::timestamptz, true)
        and case $status
            when 'tool_error' then calling.has_failed
            when 'refused' then turns.is_synthesis and turns.is_complete and turns.refusal
            when 'no_context'
                then
                    turns.is_synthesis and turns.is_complete and turns.parse_ok
                    and turns.failure is null and not turns.had_context
            else
                fits(
                    coalesce(if($metric is null, judged.judge_status, shown.status), 'pending'),
                    $status
                )
        end
        and (
            $search is null
            or regexp_matches(turns.question, $search, 'i')
            or regexp_matches(turns.answer, $search, 'i')
            or regexp_matches(
                concat_ws(chr(1), turns.turn_id, turns.user_id, turns.session_id, turns.trace_id),
                $search, 'i'
            )
        )
)

select
    * exclude (badness),
    count(*) over () as matches
from matching
order by
    case $sort
        when 'risk' then coalesce(risk, claim_risk)
        when 'claim_risk' then claim_risk
        when 'faithfulness' then 1 - faithfulness
        when 'answer_relevancy' then 1 - answer_relevancy
        when 'context_precision' then 1 - context_precision
        when 'cost' then cost_usd
        when 'latency' then latency_ms
        when 'time' then epoch(time)
        else badness
    end desc nulls last,
    faithfulness asc, time desc, turn_id asc, app asc
limit $size offset $skip
