"""The warehouse as environments for other learners: one robot for Gymnasium, the fleet for PettingZoo."""
