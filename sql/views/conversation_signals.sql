-- One row for each signal and turn that shows it.
-- position is null for a message or call that got no reply. times counts a loop or a repeat.
with listed as (
    select
        * exclude (turn_signals),
        unnest(turn_signals) as found
    from stored.conversations
),

still_open as (
    select conversation_key
    from stored.conversations
    where closes_at > now()
)

select
    listed.conversation_id,
    listed.turn_id,
    listed.turn_key,
    listed.position,
    listed.app,
    listed.day,
    listed.found['name'] as signal,
    listed.found['tool'] as tool,
    listed.found['count'] as times,
    listed.conversation_key
from listed
anti join still_open
    on
        listed.conversation_key = still_open.conversation_key
        and listed.found['name'] = 'ended_unanswered'
