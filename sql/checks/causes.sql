-- One row, with a column for each check: the number of rows that break it.
-- A reply that the settings leave out has no row here, and no score.
with lost as (
    select judged.turn_key
    from judged_scores as judged
    anti join stored.causes as replies on judged.turn_key = replies.turn_key
    where
        list_contains($settled_days, judged.day)
        and (judged.judge_status = 'ok' or judged.reason = 'refusal')
)

select
    count(*) - count(distinct turn_key) as unique_keys,
    (select count(*) from lost) + count(problem) - count(cause) as every_turn_accounted_for
from stored.causes
