-- One row, with a column for each check: the number of rows that break it.
with lost as (
    select members.turn_key
    from stored.conversations as members
    anti join stored.turn_topics as placed on members.turn_key = placed.turn_key
    where
        list_contains($settled_days, members.day) and members.position = 1
        and members.is_selected and not list_contains(members.tags, 'quality-pipeline')
)

select
    count(*) - count(distinct turn_key) as unique_keys,
    (select count(*) from lost) as every_turn_accounted_for
from stored.turn_topics
