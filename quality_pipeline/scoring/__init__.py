"""Turns to scores."""
