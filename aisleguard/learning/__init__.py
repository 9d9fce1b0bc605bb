"""`learn` and `predict`: the TD methods on any Gymnasium environment."""
