-- One row for each of these turns and each document that supports any of its claims.
select
    turn_key,
    source,
    count(*) as claims
from claim_verdicts
where
    turn_key in (select unnest(string_split($turn_keys, ' ')))
    and verdict = 'supported' and coalesce(evidence_kind, 'context') = 'context'
    and source is not null
group by turn_key, source
