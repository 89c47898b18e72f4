"""Starts ONNX Runtime, with its telemetry off."""

import os
from pathlib import Path
from typing import Any


def open_session(graph: Path | bytes, **more: Any) -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # it must be set before the import
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # each core takes whole batches, which wastes less
    return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"], **more)
