"""Metrics: from rows to states that merge, and from states to named readings, which a judge decides on."""
