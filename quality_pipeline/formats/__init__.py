"""The shapes that logs come in. A new format's one home."""
