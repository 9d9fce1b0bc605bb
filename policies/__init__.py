"""How to choose and learn: TD targets, traces, exploration, value forms, baselines and the exact solver."""
