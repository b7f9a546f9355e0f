"""A block of one column, read as numbers, labels, times or vectors."""
