"""Holds one name that the settings of released projects use."""
