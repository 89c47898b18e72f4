-- One row for each reason why turns have no score.
select
    judge_status,
    split_part(reason, ':', 1) as reason,
    count(*) as turns,
    min(turn_id) as example_turn_id
from judged_scores
where judge_status != 'ok' and fits(app, $app)
group by all
order by judge_status asc, turns desc, reason asc
