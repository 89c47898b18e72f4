"""The LLM judge, over any OpenAI-compatible server. See docs/llm-judge.md."""
