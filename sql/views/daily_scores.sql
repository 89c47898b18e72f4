-- One row for each day, app, surface, model, prompt version, metric and version that has a score.
select
    day,
    app,
    surface,
    model,
    prompt_version,
    metric,
    version,
    n,
    mean,
    plus_four_low(n, mean, squares) as low,
    plus_four_high(n, mean, squares) as high,
    squares,
    scorer
from stored.daily_metrics
where n > 0
