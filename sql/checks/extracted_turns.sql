-- One row, with a column for each check: the number of rows that break it.
with lost as (
    select distinct raw_events.turn_key
    from stored.raw_events
    anti join stored.extracted_turns on raw_events.turn_key = extracted_turns.turn_key
    where raw_events.makes_turn and list_contains($settled_days, raw_events.day)
)

select
    count(*) - count(distinct turn_key) as unique_keys,
    (select count(*) from lost) as every_turn_accounted_for
from stored.extracted_turns
