-- One row, with a column for each check: the number of rows that break it.
select
    count(*) - count(distinct row(day, app, corpus_version, planner_version, profile_version))
        as unique_keys
from stored.context_quality
