"""Turn records and event records, the two shapes that we define."""
