"""Eval suites, their targets and checks, and the record of their runs."""
