-- One row for each scorer besides groundedness, status and reason.
select
    scorer,
    judge_status as status,
    split_part(reason, ':', 1) as reason,
    count(*) as turns,
    min(turn_id) as example_turn_id,
    count(*) filter (where day >= list_extract($first_days, list_position($names, scorer)))
        as since_start
from stored.current_scores
where list_contains($names, scorer)
group by all
order by scorer asc, status asc, turns desc, reason asc
