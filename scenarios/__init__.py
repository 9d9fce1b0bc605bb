"""What users write: the scenario file, the files that it refers to, and the built-in scenarios."""
