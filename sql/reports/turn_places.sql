-- One row for each turn that has this id.
select
    turn_id,
    app,
    day,
    turn_key
from stored.extracted_turns
where turn_id = $wanted
order by app nulls first
