"""Whether one side of the traffic is better than another."""
