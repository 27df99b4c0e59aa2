"""Grades trajectories by a rubric."""
