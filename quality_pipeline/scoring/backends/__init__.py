"""Who answers a scorer: the built-in judge or an LLM."""
