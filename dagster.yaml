# Storage is SQLite under DAGSTER_HOME. `quality` copies this file to .quality/dagster/.
telemetry:
  enabled: false

nux:
  enabled: false

# The steps print nothing, and capturing output starts two helper processes for each run.
compute_logs:
  module: dagster._core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager

concurrency:
  runs:
    max_concurrent_runs: 2
