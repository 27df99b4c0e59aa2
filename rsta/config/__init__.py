"""Reads and checks rsta.yaml."""
