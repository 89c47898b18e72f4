"""Where the demo's bot was in the first release."""
