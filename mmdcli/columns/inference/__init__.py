"""Which columns take part, and what kind each of them is."""
