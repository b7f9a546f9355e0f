"""Compare tables through a few weighted reference points, and bound the error of doing so."""
