-- One row for each metric, level and version, with its values and the hashes of their turns' keys.
with listed as (
    select
        judge_version as version,
        hash(turn_key) as key,
        if(conversation_key is null, 'turn', 'conversation') as level,
        unnest(metrics) as given
    from stored.current_scores
    where fits(app, $app)
)

select
    level,
    version,
    given['metric'] as metric,
    list({ key: key, value: given['value'] }) as scored
from listed
where given['value'] is not null
group by all
order by metric asc, level desc, version asc
