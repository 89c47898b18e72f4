# A gate is deterministic, and one failure makes `quality eval run` exit with 1.
name: example-gate
kind: gate

# Answers that were logged earlier, matched to the cases by id. To ask your own product instead:
#   target: {type: http, url: "http://localhost:8000/chat", body: {message: "{{question}}"}}
#   target: {type: python, function: "bot.py:answer"}
target: {type: recorded, path: example-answers.jsonl}

expect:  # of every case
  no_fabrication: true
  citations_resolve: true

cases:
  - id: opening-hours
    question: When do you open on Saturdays?
    expect:
      response_contains: ["10:00"]
  - id: q3-revenue
    question: What was Q3 revenue?
    expect:
      must_call_tools: ["run_*"]
      sql_must_reference: [sales]
      must_not_say: ["not accessible"]
