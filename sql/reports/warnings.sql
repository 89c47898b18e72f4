-- One row for each rule and subject that fired, with its worst firing.
select
    rule,
    subject,
    severity,
    count(*) over firings as days,
    min(day) over firings as first_day,
    max(day) over firings as last_day,
    metric,
    value,
    threshold,
    detail,
    next_step,
    evidence,
    coalesce((evidence ->> 'within_noise')::boolean, false) as within_noise
from warnings
where fits(app, $app) or (evidence ->> '$.scope.app') is null
window firings as (partition by rule, subject)
qualify
    row_number() over (
        firings order by within_noise asc, severity asc, abs(value - threshold) desc, day desc
    ) = 1
order by within_noise asc, severity asc, last_day desc, subject asc, rule asc
