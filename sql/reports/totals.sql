-- One row: what has become of all the turns.
select
    count(*) as turns,
    count(*) filter (where judged.judge_status is distinct from 'skipped') as selected,
    count(*) filter (where judged.judge_status = 'ok') as graded,
    count(*) filter (where judged.judge_status = 'skipped') as skipped,
    count(*) filter (where judged.judge_status = 'error') as errors,
    count(*) filter (where judged.judge_status is null) as pending,
    min(turns.time) as first_turn,
    max(turns.time) as last_turn
from extracted_turns as turns
left join judged_scores as judged on turns.turn_key = judged.turn_key
