-- One row for each of these turns that still has its question, with its answer.
select
    turn_key,
    if(length(question) > 300, left(question, 299) || '…', question) as question,
    if(length(answer) > 600, left(answer, 599) || '…', answer) as answer
from stored.extracted_turns
where turn_key in (select unnest(string_split($turn_keys, ' '))) and question != ''
