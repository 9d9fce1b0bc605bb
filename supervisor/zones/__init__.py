"""The zone rule: no robot enters a closed zone, and each is cleared before it closes."""
