-- One row for each metric, app, surface and hour with a score: the 24 hours up to that hour's end,
-- under the newest version in them. The metrics are faithfulness and those in $limited.
with given as (
    select
        app,
        surface,
        day,
        hour,
        'faithfulness' as metric,
        judge_version,
        judged_at,
        faithfulness as value
    from turn_figures
    where judge_status = 'ok'
    union all
    select
        turns.app,
        turns.surface,
        turns.day,
        turns.hour,
        other.metric,
        other.version as judge_version,
        other.scored_at as judged_at,
        other.value
    from turn_figures as turns
    inner join metric_values as other on turns.turn_key = other.turn_key
    where list_contains($limited::text[], other.metric)
),

hours as (
    select
        metric,
        app,
        judge_version,
        day,
        coalesce(surface, '') as surface,
        hour + interval 1 hour as window_end,
        max(judged_at) as judged_at,
        count(*) as graded,
        -- Exact sums, so that a mean which equals a threshold is not below it by rounding.
        sum(value::decimal(18, 15)) as total,
        sum(value * value) as squares,
        count(*) filter (where value < $ungrounded_floor) as ungrounded
    from given
    group by all
),

ends as (
    select distinct
        metric,
        app,
        surface,
        day,
        window_end
    from hours
    where list_contains($days, day)
),

windows as (
    select
        ends.metric,
        ends.app,
        ends.surface,
        ends.day,
        ends.window_end,
        hours.judge_version,
        max(hours.judged_at) as judged_at,
        sum(hours.graded)::bigint as graded,
        sum(hours.total)::double as total,
        sum(hours.squares) as squares,
        sum(hours.ungrounded)::bigint as ungrounded
    from ends
    inner join hours
        on
            ends.metric = hours.metric
            and ends.app = hours.app
            and ends.surface = hours.surface
            and ends.window_end >= hours.window_end
            and hours.window_end > ends.window_end - interval 24 hours
    group by all
)

select * exclude (judged_at)
from windows
qualify
    row_number() over (partition by metric, app, surface, window_end order by judged_at desc) = 1
order by window_end
