-- A bad turn's cause, with the words that show it.
-- The quote is null once the turn has been rewritten, since the places are in its earlier text.
select
    found.cause,
    found.problem,
    found.reason,
    found.source,
    case
        when found.cause = 'provider' or found.reason = 'own_error' then turns.provider_error
        when found.cause = 'tool' then turns.tool_calls[found.place + 1]['error']
        else
            substring(
                turns.contexts[found.place + 1]['text'],
                found.quote_start + 1,
                found.quote_end - found.quote_start
            )
    end as quote
from stored.causes as found
left join stored.extracted_turns as turns
    on found.turn_key = turns.turn_key and found.turn_batch = turns.batch
where found.turn_key = $turn_key and found.cause is not null
