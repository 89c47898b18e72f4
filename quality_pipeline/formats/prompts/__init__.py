"""Finds the question, the history and the contexts in a prompt."""
