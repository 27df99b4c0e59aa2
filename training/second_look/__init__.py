"""Trains the model that weighs the clues against a write."""
