-- One row for each turn that answers the user.
-- position counts from 1.
select
    conversation_id,
    turn_id,
    turn_key,
    position,
    app,
    day,
    conversation_key
from stored.conversations
where position is not null
