-- One row for each day with a sample.
select
    day,
    count(*) as row_count,
    sum(samples)::bigint as samples,
    sum(invalid_samples)::bigint as invalid_samples
from stored.context_quality
group by day
