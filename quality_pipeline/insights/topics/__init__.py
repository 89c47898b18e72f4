"""Groups each app's questions by what they are about."""
