-- One row for each of these turns, with what a page of the inbox quotes.
select
    turns.turn_key,
    members.conversation_id,
    members.turn_signals,
    if(length(turns.question) > 200, left(turns.question, 199) || '…', turns.question)
        as question_preview,
    if(members.turn_signals is null, null, {
        question: turns.question,
        answer: turns.answer,
        decision: turns.decision,
        failure: turns.failure,
        is_synthesis: turns.is_synthesis
    }) as quoted
from stored.extracted_turns as turns
left join stored.conversations as members on turns.turn_key = members.turn_key
where turns.turn_key in (select unnest(string_split($turn_keys, ' ')))
