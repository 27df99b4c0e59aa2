"""Plays the episodes of a black-box world: through the real gateway, or without rsta."""
