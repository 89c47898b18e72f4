"""Logs that wrap a provider's bodies, read as event records."""

from quality_pipeline.formats.wrappers import (
    bare_responses,
    batch_files,
    bedrock_logs,
    litellm,
)

FORMATS = [litellm.FORMAT, bedrock_logs.FORMAT, batch_files.FORMAT, bare_responses.FORMAT]
