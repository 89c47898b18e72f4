-- One row for each turn that has an outcome for the metric.
select
    turn_key,
    day,
    metric,
    status as metric_status,
    value,
    coalesce(explanation, reason) as explanation
from scores
where level = 'turn' and metric = $metric
