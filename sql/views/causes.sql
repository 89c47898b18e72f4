-- One row for each bad turn.
select
    turn_id,
    turn_key,
    cause,
    problem,
    reason,
    app,
    day
from stored.causes
where cause is not null
