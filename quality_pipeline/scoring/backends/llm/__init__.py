"""The LLM judge, over any OpenAI-compatible server. See docs/reference/judges.md."""
