"""Reads tool definitions from files and servers, and tells what each tool does."""
