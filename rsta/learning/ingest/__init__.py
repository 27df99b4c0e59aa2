"""Brings recorded runs and outcomes into the log."""
