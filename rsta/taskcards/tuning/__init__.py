"""Tunes settings and texts against a rubric, in a simulator."""
