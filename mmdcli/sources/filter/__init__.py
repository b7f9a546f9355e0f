"""The grammar of --where, and the rows that pass it."""
