-- One row for each audit, drawn answer and reviewer. With is_llm, the reviewer is an LLM's version.
select
    drawn.*,
    given.reviewer,
    given.is_llm,
    given.hallucinated,
    given.time
from stored.audit_labels as given
inner join audit_turns as drawn on given.audit_id = drawn.audit_id and given.number = drawn.number
