-- One row for each turn that called the tool, or with a null any tool.
-- These include the calls of a plan that no reply followed.
select
    turn_key,
    day,
    bool_or(error is not null) as has_failed
from tool_calls
where coalesce(tool = $tool, true)
group by turn_key, day
