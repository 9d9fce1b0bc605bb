"""What is allowed: the zone, battery, traffic and progress rules. It knows an agent only by its scores."""
