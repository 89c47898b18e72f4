"""Work on plain text: claims, values and redaction."""
