"""Floors and stations, from the files that sites have."""
