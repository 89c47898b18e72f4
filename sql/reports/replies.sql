-- One row for each reply that passes the filters, with its topic and cause, and no text.
with calls as (
    select
        app,
        unnest(tool_outcomes)['name'] as name
    from stored.extracted_turns
),

tools as (
    select
        app,
        list(distinct name) as names
    from calls
    group by app
)

select
    diagnosed.turn_key,
    diagnosed.turn_id,
    diagnosed.day,
    diagnosed.cause,
    diagnosed.problem,
    diagnosed.useful_sources,
    diagnosed.contradicted_sources,
    placed.similarity,
    placed.is_small_talk,
    coalesce(diagnosed.app, '') as app,
    coalesce(diagnosed.is_graded, false) as is_graded,
    coalesce(known.merged_into, known.topic_id) as topic_id,
    coalesce(placed.is_follow_up, false) as is_follow_up,
    placed.turn_key is null as is_pending,
    coalesce(turns.decision = 'clarify', false) as asks_back,
    hash(coalesce(members.conversation_key, turns.turn_key)) as conversation,
    hash(coalesce(nullif(turns.user_id, ''), members.conversation_key, turns.turn_key)) as person,
    -- A tool's result is filed under the tool's name, in later turns too, and is no document.
    case
        when tools.names is null then turns.sources
        else list_filter(turns.sources, lambda named: not list_contains(tools.names, named))  -- noqa
    end as sources
from stored.causes as diagnosed
inner join stored.extracted_turns as turns on diagnosed.turn_key = turns.turn_key
left join stored.conversations as members on diagnosed.turn_key = members.turn_key
left join stored.turn_topics as placed on diagnosed.turn_key = placed.turn_key
left join stored.topics as known on placed.topic_id = known.topic_id
left join tools on turns.app is not distinct from tools.app
where
    fits(turns.app, $app) and fits(turns.surface, $surface)
    and fits(turns.model, $model) and fits(turns.prompt_version, $prompt_version)
    and ($tag is null or list_contains(turns.tags, $tag))
