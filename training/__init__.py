"""Trains the bundled model from public data: `python -m training DATA`."""
