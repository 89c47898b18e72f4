"""The local judge: an entailment model beside the built-in judge. See docs/reference/judges.md."""
