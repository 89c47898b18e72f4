"""A line of an application's log that is no turn, but names a signal."""

from quality_pipeline.formats.records.loose_values import as_label
from quality_pipeline.formats.records.record import CheckedRecord
from quality_pipeline.formats.signals import line_signal
from quality_pipeline.records import Json
from quality_pipeline.text.values import first_present


def signal_record(line: Json) -> CheckedRecord | None:
    """Its format is the signal's name."""
    if not (signal := line_signal(line)):
        return None
    time = first_present(line, ("time", "timestamp", "@timestamp", "ts"))
    app = as_label(first_present(line, ("app", "service")))
    logged = time if isinstance(time, str | int | float) else None
    return CheckedRecord("signal", line, None, app, logged, signal, makes_turn=False)
