"""`learn` and `predict`: the textbook methods, on any Gymnasium task."""
