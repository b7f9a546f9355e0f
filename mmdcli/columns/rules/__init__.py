"""Rules and keys: what must hold in every row."""
