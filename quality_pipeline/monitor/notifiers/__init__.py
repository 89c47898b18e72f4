"""Sends notices through an outbox."""

from quality_pipeline.monitor.notifiers.delivery import deliver, send_trial
from quality_pipeline.monitor.notifiers.outbox import enqueue, unsent, was_closed

__all__ = ["deliver", "enqueue", "send_trial", "unsent", "was_closed"]
