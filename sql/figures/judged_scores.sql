-- One row for each day. No mean spans two judges, so a day with two has none.
select
    day,
    count(*) as row_count,
    count(*) filter (where judge_status = 'ok') as graded,
    count(*) filter (where judge_status = 'skipped') as skipped,
    count(*) filter (where judge_status = 'error') as errors,
    case
        when count(distinct judge_version) filter (where judge_status = 'ok') = 1
            then avg(faithfulness)
    end as faithfulness
from judged_turns
where scorer = 'groundedness'
group by day
