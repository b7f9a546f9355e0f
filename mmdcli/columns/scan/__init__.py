"""From batches to frames, samples and counts."""
