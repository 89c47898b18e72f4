"""Writes a suite from the logged traffic, or from a folder of documents."""
