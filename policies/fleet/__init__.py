"""The built-in agents that drive a fleet."""
