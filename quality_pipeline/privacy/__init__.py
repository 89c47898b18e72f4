"""Takes data away: erasure, expiry and upkeep."""
