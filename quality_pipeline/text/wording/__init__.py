"""The wording of clauses that assert nothing. `text/clauses.py` applies it."""
