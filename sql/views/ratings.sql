-- One row for each rating: the log's own, each named rater's last, and all that name no rater.
-- turn_key is null until the turn has arrived.
with given as (
    select
        ratings.time,
        ratings.turn_id,
        ratings.rating,
        ratings.reason,
        ratings.rater,
        ratings.source,
        turns.turn_key,
        turns.day,
        coalesce(turns.app, nullif(ratings.app, '')) as app
    from stored.extracted_turns as turns
    right join stored.ratings  -- noqa: CV08
        on
            turns.turn_id = ratings.turn_id
            and coalesce(ratings.app = coalesce(turns.app, ''), true)
    qualify
        coalesce(ratings.rater, '') = ''
        or row_number() over (
            partition by ratings.turn_id, coalesce(turns.app, ratings.app), ratings.rater
            order by ratings.id desc
        ) = 1
)

select * from given  -- noqa: AM07
union all by name
select
    time,
    turn_id,
    rating,
    rating_reason as reason,
    'log' as source,
    turn_key,
    day,
    app
from stored.extracted_turns
where rating is not null
