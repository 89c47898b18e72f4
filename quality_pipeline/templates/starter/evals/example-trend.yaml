# A trend is scored by the judge in quality.toml, and never blocks.
name: example-trend
kind: trend
target: {type: recorded, path: example-answers.jsonl}

cases:
  - id: opening-hours
    question: When do you open on Saturdays?
    reference: The shop opens at 10:00 on Saturdays.
  - id: q3-revenue
    question: What was Q3 revenue?
