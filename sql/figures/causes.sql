-- One row for each day.
select
    day,
    count(cause) as row_count,
    count(*) as replies,
    count(*) filter (where cause = 'retrieval') as retrieval,
    count(*) filter (where cause = 'generation') as generation,
    count(*) filter (where cause = 'tool') as tool,
    count(*) filter (where cause = 'provider') as provider,
    count(*) filter (where cause = 'unclear') as unclear
from stored.causes
group by day
