-- One row for each reply of the app, with what a comparison reads of it, and no text.
with joined as (
    select
        turns.turn_key,
        turns.turn_id,
        turns.time,
        turns.arrival,
        turns.day,
        turns.app,
        turns.surface,
        turns.model,
        turns.prompt_version,
        turns.tags,
        turns.latency_ms,
        turns.cost_usd,
        turns.refusal,
        turns.failure,
        turns.parse_ok,
        turns.context_logged,
        turns.had_context,
        turns.is_synthesis and turns.is_complete as is_reply,
        hash(coalesce(members.conversation_key, turns.turn_key)) as conversation
    from stored.extracted_turns as turns
    left join stored.conversations as members on turns.turn_key = members.turn_key
    where fits(turns.app, $app)
),

-- A planning call's cost belongs to the reply that follows it.
numbered as (
    select
        *,
        count(*) filter (where is_reply) over (
            partition by conversation order by time desc, is_reply desc, arrival desc
            rows unbounded preceding
        ) as reply_number
    from joined
),

costed as (
    select
        *,
        sum(cost_usd) over (partition by conversation, reply_number) as whole_cost
    from numbered
),

left_out as (
    select turn_key
    from judged_scores
    where reason in ('own_call', 'not_selected')
)

select
    costed.turn_key,
    costed.turn_id,
    costed.day,
    costed.app,
    costed.conversation,
    placed.topic_id,
    placed.similarity,
    costed.latency_ms,
    hash(costed.turn_key) as key,
    coalesce(costed.surface, '(none)') as surface,
    coalesce(costed.model, '(none)') as model,
    coalesce(costed.prompt_version, '(none)') as prompt_version,
    if(costed.cost_usd is null, null, costed.whole_cost) as cost_usd,
    if(costed.failure is null and costed.parse_ok, costed.refusal, null) as refusal_rate,
    if(costed.failure is null and costed.context_logged, not costed.had_context, null)
        as no_context_rate,
    costed.failure is not null as failed_generation_rate
from costed
left join turn_topics as placed on costed.turn_key = placed.turn_key
anti join left_out on costed.turn_key = left_out.turn_key
where
    costed.is_reply and fits(costed.surface, $surface)
    and fits(costed.model, $model) and fits(costed.prompt_version, $prompt_version)
    and ($tag is null or list_contains(costed.tags, $tag))
order by costed.time, costed.arrival, costed.turn_key
