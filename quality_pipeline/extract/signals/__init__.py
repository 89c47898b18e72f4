"""What happened in a conversation, found from its words and tool calls with no LLM."""

from typing import TYPE_CHECKING

from quality_pipeline.lazy_exports import lazy_exports

if TYPE_CHECKING:
    from quality_pipeline.extract.signals.descriptions import describe_signal
    from quality_pipeline.extract.signals.finding import find_signals
    from quality_pipeline.extract.signals.unbacked import unbacked_actions
else:
    __getattr__ = lazy_exports(
        __name__,
        describe_signal="descriptions",
        find_signals="finding",
        unbacked_actions="unbacked",
    )

__all__ = ["SIGNALS_REVISION", "describe_signal", "find_signals", "unbacked_actions"]

# Raise this when the same turns give other signals: stored conversations are then redone.
SIGNALS_REVISION: int = 5
