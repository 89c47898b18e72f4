"""The files that hold spans. Each module turns one layout into stored spans."""
