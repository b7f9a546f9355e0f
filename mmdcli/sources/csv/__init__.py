"""Delimited text: its layout, its chunks and its parser."""
