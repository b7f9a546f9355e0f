"""From Arrow batches to each column's kind and role, and to blocks of plain arrays."""
