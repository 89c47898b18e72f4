-- One row for each day, app and tool that it called.
select distinct
    day,
    coalesce(app, '') as app,
    unnest(tool_outcomes)['name'] as name
from stored.extracted_turns
