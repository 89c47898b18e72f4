"""The files of a new project and of the demo."""
