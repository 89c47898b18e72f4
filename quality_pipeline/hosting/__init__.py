"""Runs the definitions ourselves: in a command, under `quality serve`, or on Celery."""
