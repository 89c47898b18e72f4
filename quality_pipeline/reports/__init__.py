"""What a person asks of a project: its status, figures and lists of turns."""
