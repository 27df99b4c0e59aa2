"""Figures of the principal's side."""
