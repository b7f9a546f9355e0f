"""Columns whose raw values are not compared: each kind is measured by what should stay the same."""
