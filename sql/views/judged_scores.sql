-- One row for each turn: its newest score, unless its record has changed since and is pending.
-- A turn's content_hash starts with its present reading, and lists earlier ones after it.
with newest as (
    select
        turn_key,
        max(batch) as batch
    from stored.judged_scores
    group by turn_key
),

current_scores as (
    select
        scores.*,
        not starts_with(turns.content_hash, left(scores.content_hash, 32)) as of_earlier_reading
    from stored.judged_scores as scores
    semi join newest
        on scores.turn_key = newest.turn_key and scores.batch = newest.batch
    inner join stored.extracted_turns as turns
        on scores.turn_key = turns.turn_key
    where contains(turns.content_hash, left(scores.content_hash, 32))
)

select
    *
    exclude (from_judge, content_hash, batch)
    replace (if(of_earlier_reading, null, useful_contexts) as useful_contexts)
from current_scores
where judge_status in ('ok', 'error') or (judge_status = 'skipped' and not of_earlier_reading)
