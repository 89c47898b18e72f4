-- One row, with a column for each check: the number of rows that break it.
with counted as (
    select
        day,
        -(graded + skipped + errors + pending) as turns
    from stored.daily_aggregates
    union all
    select
        day,
        1 as turns
    from stored.extracted_turns
),

differences as (
    select abs(sum(turns)) as turns
    from counted
    where list_contains($settled_days, day)
    group by day
)

select
    count(*) - count(distinct row(day, app, surface, model, prompt_version, judge_version))
        as unique_keys,
    (select coalesce(sum(differences.turns), 0)::bigint from differences)
        as every_turn_accounted_for
from stored.daily_aggregates
