-- One row for each line that was set aside when its file was last read.
-- text holds the line's first 10,000 bytes.
select *
from stored.rejected_records
