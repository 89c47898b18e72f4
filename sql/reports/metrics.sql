-- One row for each metric and version, and for each with a day, a subject, or a model and prompt.
with pooled as (
    select
        case
            when grouping(day) = 0 then 'days'
            when grouping(surface) = 0 then 'subjects'
            when grouping(model) = 0 then 'versions'
            else 'totals'
        end as section,
        scorer,
        metric,
        version,
        day,
        app,
        surface,
        model,
        prompt_version,
        sum(n)::bigint as n,
        weighted_avg(mean, n) as mean,
        sum(squares) as squares,
        sum(skipped)::bigint as skipped,
        sum(errors)::bigint as errors,
        max(last_time) as last_time
    from stored.daily_metrics
    where
        fits(app, $app) and fits(surface, $surface)
        and fits(model, $model) and fits(prompt_version, $prompt_version)
    group by grouping sets (
        (scorer, metric, version),
        (scorer, metric, version, day),
        (scorer, metric, version, app, surface),
        (scorer, metric, version, app, model, prompt_version)
    )
)

select
    * exclude (squares),
    plus_four_low(n, mean, squares) as low,
    plus_four_high(n, mean, squares) as high
from pooled
order by metric, day, app, surface, model, prompt_version, version
