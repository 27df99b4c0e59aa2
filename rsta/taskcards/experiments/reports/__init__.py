"""Writes a bench's figures as JSON, CSV and one HTML page."""
