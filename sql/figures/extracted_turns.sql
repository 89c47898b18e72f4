-- One row for each day.
select
    day,
    count(*) as row_count,
    count(*) filter (where not is_synthesis) as planning_calls,
    count(*) filter (where is_synthesis and not parse_ok) as unreadable,
    count(*) filter (where had_context) as with_context,
    count(*) filter (where refusal) as refusals
from stored.extracted_turns
group by day
