# Judged, so it never blocks. After `quality eval run`, try `quality eval compare support-trend`.
name: support-trend
kind: trend
target: {type: python, function: "quality_pipeline.templates.demo.bot:answer"}
variants:
  - prompt_version: v1
  - prompt_version: v2

cases:
  - id: returns-window
    question: How long do I have to return something?
    reference: "You have 30 days from delivery to return unused items for a full refund. The original tags must still be attached."
  - id: returns-postage
    question: Do I have to pay for return postage?
    reference: "You can print a prepaid return label from the Orders page. We deduct a $6 fee from your refund for the label."
  - id: returns-refund-timing
    question: How long does a refund take?
    reference: "We inspect your return within 3 business days of arrival. The refund then takes 5 to 7 business days to appear."
  - id: returns-exchanges
    question: Can I exchange for a different size?
    reference: "Yes, exchanging for a different size or colour is free. Just choose Exchange on the Orders page."
  - id: returns-safety-gear
    question: Can I return a climbing harness?
    reference: "Climbing ropes, harnesses and helmets cannot be returned, as we cannot verify their safety."
  - id: shipping-standard
    question: How much is shipping?
    reference: "Standard shipping is free on orders over $75, and $7 on smaller orders. It takes 3 to 5 business days."
  - id: shipping-express
    question: Can I get next day shipping?
    reference: "Order before 1 pm and express shipping arrives the next business day. It costs $18."
  - id: shipping-international
    question: Do you ship to Canada?
    reference: "We ship to Canada, the United Kingdom and the European Union for a flat $24. Delivery takes 7 to 12 business days."
  - id: shipping-lost-parcel
    question: My tracking hasn't updated, is the parcel lost?
    reference: "If tracking has not updated for 7 days, you can report the parcel as lost on the Orders page."
  - id: warranty-coverage
    question: How long is the warranty?
    reference: "Our gear has a 2-year warranty covering defects in materials and workmanship. To claim, you need proof of purchase and a photo of the fault."
  - id: warranty-repairs
    question: Can you repair a broken zip?
    reference: "Our workshop can repair zips, seams and tent poles. Outside the warranty, repairs start at $20 and take about 3 weeks."
  - id: warranty-boots
    question: My boots leak, what can I do?
    reference: "The waterproof lining is guaranteed for 12 months. If your boots leak in that time, we'll test them and replace a pair that fails."
