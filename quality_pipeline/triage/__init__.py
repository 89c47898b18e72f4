"""From a bad answer to an eval suite: ratings, the inbox, corrections, replay and promotion."""
