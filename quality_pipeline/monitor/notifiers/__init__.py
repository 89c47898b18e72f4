"""Sends notices through an outbox."""

from typing import TYPE_CHECKING

from quality_pipeline.lazy_exports import lazy_exports

if TYPE_CHECKING:
    from quality_pipeline.monitor.notifiers.delivery import deliver, send_trial
    from quality_pipeline.monitor.notifiers.outbox import enqueue, unsent, was_closed
else:
    __getattr__ = lazy_exports(
        __name__,
        deliver="delivery",
        send_trial="delivery",
        enqueue="outbox",
        unsent="outbox",
        was_closed="outbox",
    )

__all__ = ["deliver", "enqueue", "send_trial", "unsent", "was_closed"]
