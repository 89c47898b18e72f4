-- One row for each turn that has a topic.
select
    placed.turn_id,
    placed.turn_key,
    coalesce(known.merged_into, placed.topic_id) as topic_id,
    placed.app,
    placed.day,
    placed.similarity,
    placed.is_follow_up
from stored.turn_topics as placed
inner join stored.topics as known on placed.topic_id = known.topic_id
