-- One row for each audit and answer that it has drawn. It shows nothing of the judge's verdict.
select
    drawn.audit_id,
    drawn.number,
    drawn.turn_id,
    drawn.app,
    drawn.day,
    drawn.turn_key
from stored.audit_turns as drawn
inner join audits on drawn.audit_id = audits.audit_id
where drawn.number <= audits.size
