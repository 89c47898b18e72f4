-- One row for each turn and scorer, with its key hashed. Each line of `names` is a metric.
select
    judge_version as version,
    hash(turn_key) as key,
    if(conversation_key is null, 'turn', 'conversation') as level,
    array_to_string(list_transform(metrics, lambda given: given['metric']), chr(10)) as names,  -- noqa
    list_transform(metrics, lambda given: given['value']) as given_values  -- noqa: RF02
from stored.current_scores
where fits(app, $app) and len(metrics) > 0
