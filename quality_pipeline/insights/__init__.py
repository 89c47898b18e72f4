"""What to fix: topics, the causes of bad turns, gaps and sources."""
