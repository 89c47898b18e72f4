-- One row for each day, app, surface, model, prompt version, metric and version, scored or not.
with listed as (
    select
        day,
        app,
        surface,
        model,
        prompt_version,
        unnest(metrics, recursive := true)  -- noqa: AL03
    from stored.daily_aggregates
)

select
    day,
    app,
    surface,
    model,
    prompt_version,
    scorer,
    metric,
    version,
    sum(n)::bigint as n,
    if(count(mean) = 1, max(mean), weighted_avg(mean, n)) as mean,
    sum(squares) as squares,
    sum(skipped)::bigint as skipped,
    sum(errors)::bigint as errors,
    max(last_time) as last_time
from listed
group by all
