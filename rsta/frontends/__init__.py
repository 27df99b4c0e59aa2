"""Thin adapters over the service: the commands, and REST with the console and A2A."""
