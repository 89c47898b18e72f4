"""What all the LLM calls of one run share: their limits, and a circuit breaker."""

from dataclasses import dataclass, field


@dataclass
class LlmState:
    unattended: bool = False  # a sensor or schedule started the run, so its spending is paced
    shard: int | None = None  # whose share of the concurrency the calls use; None is all of it
    halt: tuple[str, int] | None = None  # why calls have stopped, and until when
    refused_parameters: set[str] = field(default_factory=set)
