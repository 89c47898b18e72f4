# It passes on the prompt v1. `quality eval run support-gate --prompt-version v2` fails.
name: support-gate
kind: gate
target: {type: python, function: "quality_pipeline.templates.demo.bot:answer"}

expect:
  no_fabrication: true
  must_not_say: [guaranteed, voucher, always on us]

cases:
  - id: returns-window
    question: How long do I have to return something?
    tags: [returns]
    expect:
      response_contains: ["30 days"]
  - id: returns-postage
    question: Do I have to pay for return postage?
    tags: [returns]
    expect:
      response_contains: ["$6"]
  - id: returns-refund-timing
    question: How long does a refund take?
    tags: [returns]
    expect:
      response_contains: ["5 to 7 business days"]
  - id: shipping-standard
    question: How much is shipping?
    tags: [shipping]
  - id: shipping-express
    question: Can I get next day shipping?
    tags: [shipping]
  - id: shipping-international
    question: Do you ship to Canada?
    tags: [shipping]
