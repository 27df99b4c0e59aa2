"""Reads documents and tables as people really save them."""
