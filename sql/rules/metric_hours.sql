-- One row for each metric in metric_values, hour, version and slice of an app.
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
    max(given.scored_at) as judged_at,
    moments(given.value) as value
from stored.turn_slices as turns
inner join metric_values as given on turns.turn_key = given.turn_key
group by all
