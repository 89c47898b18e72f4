"""Measures a judge against labelled turns."""
