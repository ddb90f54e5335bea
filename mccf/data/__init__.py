"""Ratings: the one table type, and the ways to read, fetch, generate and split it."""
