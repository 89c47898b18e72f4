-- One row for each turn, with all that the rules read and no text. Our own calls are left out.
with outcomes as (
    select
        turns.turn_id,
        turns.turn_key,
        turns.time,
        turns.day,
        turns.model,
        turns.prompt_version,
        turns.sources,
        turns.signals,
        turns.has_one_score,
        turns.tool_outcomes,
        turns.refusal,
        turns.parse_ok,
        turns.surface,
        judged.judge_status,
        judged.has_dispute,
        judged.faithfulness,
        judged.answer_relevancy,
        judged.context_precision,
        placed.topic_id::text as topic,
        coalesce(turns.app, '') as app,
        list_distinct(turns.tags) as tags,
        date_trunc('hour', turns.time) as hour,
        if(judged.judge_status = 'ok', judged.judge_version, null) as judge_version,
        if(judged.judge_status = 'ok', judged.judged_at, null) as judged_at,
        turns.is_synthesis and turns.is_complete as is_reply,
        turns.is_synthesis and turns.is_complete and turns.failure is null as is_answer,
        turns.has_answer and coalesce(turns.decision, '') = 'answer' as has_answered,
        if(found.turn_key is null, 'pending', coalesce(found.cause, 'none')) as found_part,
        not turns.had_context as lacks_context
    from stored.extracted_turns as turns
    left join judged_scores as judged on turns.turn_key = judged.turn_key
    left join turn_topics as placed on turns.turn_key = placed.turn_key
    left join stored.causes as found on turns.turn_key = found.turn_key
    where coalesce(judged.reason, '') not in ('own_call', 'not_selected')
)

select
    * exclude (refusal, parse_ok, has_answered, lacks_context),
    if(is_answer and parse_ok, refusal::int, null) as refusal_rate,
    if(is_answer and parse_ok, lacks_context::int, null) as no_context_rate,
    if(is_answer and parse_ok, (lacks_context and has_answered)::int, null)
        as answered_without_context_rate,
    if(is_answer, (not parse_ok)::int, null) as parse_failure_rate,
    if(is_reply, (found_part = 'provider')::int, null) as provider_failure_rate
from outcomes
