"""The local judge: an entailment model beside the lexical features. See docs/local-judge.md."""
