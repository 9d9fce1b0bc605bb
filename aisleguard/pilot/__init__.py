"""From a study to a pilot: approving one policy, taking that back, and handing its lanes to a fleet manager."""
