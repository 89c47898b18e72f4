-- One row for each audit, with the number of answers that it was drawn from.
select * replace (filters::json as filters)
from stored.audits
