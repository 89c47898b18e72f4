-- One row for each metric in $varied, hour, version and slice of an app.
with given as (
    select *
    from metric_values
    where list_contains($varied::text[], metric)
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
