-- The turn's place in its conversation. No row until a run has placed it.
with own as (
    select
        conversation_key,
        conversation_id,
        position,
        turn_signals
    from stored.conversations
    where turn_key = $turn_key
)

select
    own.conversation_id,
    own.position,
    own.turn_signals,
    wholes.turns as conversation_turns,
    wholes.closes_at <= now() as is_closed
from stored.conversations as wholes
inner join own on wholes.conversation_key = own.conversation_key
where wholes.content_hash is not null
