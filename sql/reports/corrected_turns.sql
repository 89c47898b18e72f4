-- One row for each judged turn that has a correction.
select
    turns.turn_key,
    turns.day,
    turns.contexts,
    judged.claims
from extracted_turns as turns
inner join judged_scores as judged on turns.turn_key = judged.turn_key
semi join corrections on turns.turn_key = corrections.turn_key
where judged.claims is not null
