"""Sharing a study's work out between processes or machines."""
