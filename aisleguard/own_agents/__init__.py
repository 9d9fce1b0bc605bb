"""Agents that users write in Python, and name in a scenario as "package.module:Name"."""
