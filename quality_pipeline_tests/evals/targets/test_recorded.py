import pytest

from quality_pipeline.errors import TargetError, UsageError
from quality_pipeline_tests.support import write_jsonl

SPEC = {"type": "recorded", "path": "answers.jsonl"}


def test_a_variant_gets_its_own_last_answer(ask, tmp_path):
    said = [("v1", "Old."), ("v1", "First."), ("v2", "Second.")]
    records = [{"id": "q", "prompt_version": version, "answer": text} for version, text in said]
    write_jsonl(tmp_path / "answers.jsonl", records)
    assert ask(SPEC).answer == "Second."
    assert ask(SPEC, {"prompt_version": "v1"}).answer == "First."
    with pytest.raises(TargetError, match="prompt_version v3; found: v1, v2"):
        ask(SPEC, {"prompt_version": "v3"})


def test_a_missing_answer_names_the_line_that_could_not_be_read(ask, tmp_path):
    (tmp_path / "answers.jsonl").write_text('{"id": "a", "answer": "Hi."}\n{"id": "q", oops}\n')
    assert ask(SPEC, id="a").answer == "Hi."
    with pytest.raises(TargetError, match=r"no record with the id 'q'.*line 2"):
        ask(SPEC)


def test_records_with_no_id_are_refused(ask, tmp_path):
    write_jsonl(tmp_path / "answers.jsonl", [{"answer": "Hi."}])
    with pytest.raises(UsageError, match="has no id"):
        ask(SPEC)
