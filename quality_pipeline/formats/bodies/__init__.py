"""A request's or response's body, out of its encoding."""
