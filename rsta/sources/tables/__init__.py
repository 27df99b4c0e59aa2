"""Reads tables as people really save them, from files and SQL queries."""
