"""Loads and calls a team's own Python functions."""
