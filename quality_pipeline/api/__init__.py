"""The functions that `quality_pipeline` offers to notebooks and tests."""
