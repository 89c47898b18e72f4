"""What is asked of a turn."""
