"""Pair the rows of two tables by a key, and compare every cell."""
