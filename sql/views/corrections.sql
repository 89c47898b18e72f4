-- One row for each claim and person who has given a verdict on it.
select * exclude (content)
from stored.corrections
