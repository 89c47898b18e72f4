-- One row for each turn or conversation that has been promoted to a fixture.
-- promoted_to is golden or regressions, and is also a column of extracted_turns.
select * exclude (originals, documents)
from stored.promotions
