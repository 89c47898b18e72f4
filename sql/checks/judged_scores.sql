-- One row, with a column for each check: the number of rows that break it.
with explained as (
    select turn_key
    from judged_turns
    where
        scorer = 'groundedness'
        and if(judge_status = 'ok', faithfulness between 0 and 1, reason is not null)
),

lost as (
    select extracted_turns.turn_key
    from stored.extracted_turns
    anti join explained on extracted_turns.turn_key = explained.turn_key
    where list_contains($settled_days, extracted_turns.day)
)

select
    count(*) - count(distinct row(turn_key, scorer)) as unique_keys,
    (select count(*) from lost) as every_turn_accounted_for
from judged_turns
