"""Turns a principal's words into wishes, without a model."""
