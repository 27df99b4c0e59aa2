"""Brings runs that were recorded elsewhere into the log."""
