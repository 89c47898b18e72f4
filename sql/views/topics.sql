-- One row for each topic that has turns or a person's name, and is not merged into another.
with began as (
    select
        coalesce(merged_into, topic_id) as topic_id,
        min(since) as since,
        bool_or(topic_id in (select placed.topic_id from stored.turn_topics as placed)) as has_turns
    from stored.topics
    group by all
)

select
    known.topic_id,
    nullif(known.app, '') as app,
    coalesce(known.given_name, known.llm_name, known.words_name, 'Topic ' || known.topic_id)
        as name,
    case
        when known.given_name is not null then 'person'
        when known.llm_name is not null then 'llm'
        when known.words_name is not null then 'words'
    end as named_by,
    began.since
from stored.topics as known
inner join began on known.topic_id = began.topic_id
where began.has_turns or known.given_name is not null
