-- One row for each day.
select
    day,
    count(*) as row_count,
    sum(turns)::bigint as turns,
    sum(graded)::bigint as graded,
    sum(pending)::bigint as pending
from stored.daily_aggregates
group by day
