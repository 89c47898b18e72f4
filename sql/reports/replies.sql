-- One row for each reply that passes the filters, with its topic and cause, and no text.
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
    -- A tool's result is filed under the tool's name, and is no document.
    case
        when len(turns.tool_outcomes) > 0
            then list_filter(
                turns.sources,
                lambda named: not list_contains(  -- noqa: RF02
                    list_transform(turns.tool_outcomes, lambda used: used.name), named  -- noqa
                )
            )
        else turns.sources
    end as sources
from stored.causes as diagnosed
inner join stored.extracted_turns as turns on diagnosed.turn_key = turns.turn_key
left join stored.conversations as members on diagnosed.turn_key = members.turn_key
left join stored.turn_topics as placed on diagnosed.turn_key = placed.turn_key
left join stored.topics as known on placed.topic_id = known.topic_id
where
    fits(turns.app, $app) and fits(turns.surface, $surface)
    and fits(turns.model, $model) and fits(turns.prompt_version, $prompt_version)
    and ($tag is null or list_contains(turns.tags, $tag))
