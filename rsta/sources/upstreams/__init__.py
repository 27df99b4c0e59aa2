"""Clients of the servers behind rsta."""
