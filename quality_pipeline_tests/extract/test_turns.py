from quality_pipeline.config import MarkerSettings
from quality_pipeline.extract.turns import Extractor, Record
from quality_pipeline_tests.extract.records import event, user


def test_among_many_records_an_unreadable_one_fails_alone_and_all_keep_their_places():
    broken = {"app": "shop", "request": "{cut", "response": {}}
    logged = [broken if n % 7 == 0 else event(user(f"Order {n}?")) for n in range(250)]
    turns = Extractor(MarkerSettings()).extract_all(Record("event", [fields]) for fields in logged)
    assert [(turn.parse_ok, turn.app, turn.question, turn.decision) for turn in turns] == [
        (False, "shop", None, None) if n % 7 == 0 else (True, None, f"Order {n}?", "answer")
        for n in range(250)
    ]
