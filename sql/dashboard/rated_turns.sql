-- One row for each turn that has a rating.
select
    turn_key,
    bool_or(rating = 'down') as rated_down,
    bool_or(rating = 'up') as rated_up,
    list(reason order by time) filter (where reason is not null) as rating_reasons,
    max(time) filter (where source != 'log') as rated_at
from ratings
where turn_key is not null
group by turn_key
