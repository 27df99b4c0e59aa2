"""Figures of delegation and tuning. All are simulated."""
