-- One row for each metric in metric_values, hour, version and slice of an app.
-- A metric that has had only one value, such as a signal that never shows, cannot have moved.
with varied as (
    select metric
    from metric_values
    group by metric
    having min(value) < max(value)
),

given as (
    select metric_values.*
    from metric_values
    semi join varied on metric_values.metric = varied.metric
)

select
    given.metric,
    turns.hour,
    given.version as judge_version,
    turns.app,
    turns.surface,
    turns.model,
    turns.prompt_version,
    turns.tag,
    turns.source,
    turns.topic,
    max(given.scored_at) as judged_at,
    moments(given.value) as value
from stored.turn_slices as turns
inner join given on turns.turn_key = given.turn_key
group by all
