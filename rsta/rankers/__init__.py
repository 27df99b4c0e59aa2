"""Scores an inventory."""
