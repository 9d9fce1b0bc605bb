"""What can be said of a scenario before any run."""
