-- One row for each turn and scorer: its newest outcome, unless the turn has changed and is pending.
-- A turn's content_hash starts with its present reading, and lists earlier ones after it.
-- A conversation's scores stand under its first reply, until a pending row withdraws them.
with newest as (
    select
        turn_key,
        scorer,
        max(batch) as batch
    from stored.judged_scores
    group by turn_key, scorer
),

matched as (
    select
        judged.*,
        judged.conversation_key is null
        and coalesce(not starts_with(turns.content_hash, left(judged.content_hash, 32)), false)
            as of_earlier_reading
    from stored.judged_scores as judged
    inner join newest
        on
            judged.turn_key = newest.turn_key
            and judged.scorer = newest.scorer
            and judged.batch = newest.batch
    inner join stored.extracted_turns as turns
        on judged.turn_key = turns.turn_key
    where
        judged.conversation_key is not null
        or (
            coalesce(contains(turns.content_hash, left(judged.content_hash, 32)), true)
            and coalesce(judged.record_hash in (turns.record_hash, turns.background_hash), true)
        )
)

select *
from matched
where judge_status in ('ok', 'error') or (judge_status = 'skipped' and not of_earlier_reading)
