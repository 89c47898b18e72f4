"""Records whose ids several turns share, and a quick look at what becomes of them."""

from quality_pipeline.ingest.stage import ingest
from quality_pipeline.progress import Progress
from quality_pipeline_tests.workbench import chat_event


def traced(question, answer, second=0, **fields):
    time = f"2026-03-02T10:00:{second:02}Z"
    context = "<context>We open at nine. We close at six.</context>"
    return chat_event(None, context, question, answer, trace_id="tr", time=time) | fields


def asked(batch, **settings):
    body = {"messages": [{"role": "user", "content": f"Question {batch}?"}]} | settings
    return {"custom_id": "request-1", "url": "/v1/chat/completions", "body": body}


def answered(batch, text=None):
    choice = {"message": {"content": text or f"Answer {batch}."}, "finish_reason": "stop"}
    body = {"id": f"chatcmpl-{batch}", "object": "chat.completion", "choices": [choice]}
    return {"custom_id": "request-1", "response": {"status_code": 200, "body": body}}


def read(bench, files):
    for name, records in files.items():
        bench.drop(records, f"{name}.jsonl")
    ingest(bench.project, [], progress := Progress())
    return progress


def exchanges(bench):
    bench.run()
    return bench.values("select question, answer from extracted_turns order by all")


def pairs(*batches):
    return [(f"Question {batch}?", f"Answer {batch}.") for batch in batches]
