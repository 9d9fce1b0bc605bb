"""A whole study: every agent, seed and demand, its margins, and sweeps over its settings."""
