"""The traffic rule: no two robots are sent to one place, and none is held up for good."""
