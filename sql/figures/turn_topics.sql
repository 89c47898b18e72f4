-- One row for each day.
select
    day,
    count(topic_id) as row_count,
    count(*) as replies,
    count(*) filter (where is_small_talk) as small_talk,
    count(distinct topic_id) as topic_count
from stored.turn_topics
group by day
