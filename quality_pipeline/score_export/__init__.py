"""Sends scores back to where a team already looks: Langfuse, or an OTLP endpoint."""
