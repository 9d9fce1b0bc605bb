"""Proofs, by trying everything, that the supervisor keeps its promises for one robot on a given floor."""
