"""Audits: the true rate of unsupported answers, from labels on a random few."""

from quality_pipeline.insights.audits.results import latest_audit

__all__ = ["latest_audit"]
